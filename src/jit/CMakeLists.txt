# Only its tests use this layer so far, so the product builds without LLVM's libraries.
if(NOT SWATHE_TESTS)
  return()
endif()

find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
foreach(place bindir includedir libdir)
  execute_process(COMMAND ${LLVM_CONFIG} --${place} OUTPUT_VARIABLE llvm_${place}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(LLVM_LIBRARY LLVM-19 HINTS ${llvm_libdir} REQUIRED)

# The bitcode comes from LLVM's own clang, whatever compiles the rest, so that LLVM can read it.
set(freestanding ${llvm_bindir}/clang++ -std=c++20 -ffreestanding -nostdlibinc -fno-exceptions
                 -fno-rtti -ffp-contract=off -fno-strict-aliasing -fno-math-errno -Wall -Wextra
                 -Werror -I${PROJECT_SOURCE_DIR}/src)
set(host_flags -fPIC)
set(nvptx_flags --target=nvptx64-nvidia-cuda -march=sm_90 -nogpulib -Xclang -fconvergent-functions
                -Xclang -target-feature -Xclang +ptx83)
file(GLOB kernel_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/*.h)
set(exports ${PROJECT_SOURCE_DIR}/src/kernel/exports.cc)

foreach(target host nvptx)
  # Loops are unrolled and vectorized later, once they are inlined and the processor is known.
  add_custom_command(OUTPUT ${target}.bc DEPENDS ${exports} ${kernel_headers}
                     COMMAND ${freestanding} ${${target}_flags} -O2 -fno-vectorize -fno-slp-vectorize
                             -fno-unroll-loops -emit-llvm -c ${exports} -o ${target}.bc)
  list(APPEND bitcode ${CMAKE_CURRENT_BINARY_DIR}/${target}.bc)
endforeach()
set_source_files_properties(bitcode.cc PROPERTIES OBJECT_DEPENDS "${bitcode}"
                            COMPILE_DEFINITIONS SWATHE_BITCODE_DIR="${CMAKE_CURRENT_BINARY_DIR}")

swathe_layer(jit USES functions LIBRARIES ${LLVM_LIBRARY})
target_include_directories(swathe_jit SYSTEM PRIVATE ${llvm_includedir})

# Each kernel header must compile on its own, for the GPU, without the standard library.
add_test(NAME kernel_is_freestanding
         COMMAND ${freestanding} ${nvptx_flags} -fsyntax-only -x c++-header ${kernel_headers})

find_program(PTXAS ptxas PATHS /usr/local/cuda/bin)
target_compile_definitions(jit_test PRIVATE SWATHE_PTXAS="$<$<BOOL:${PTXAS}>:${PTXAS}>")
if(NOT PTXAS)
  message(WARNING "ptxas is not installed, so the tests that assemble PTX will be skipped")
endif()
# A test of its own, so that ctest lists it when it is skipped.
add_test(NAME ptxas COMMAND jit_test --gtest_filter=Ptxas.*)
set_tests_properties(ptxas PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
set_tests_properties(jit PROPERTIES ENVIRONMENT GTEST_FILTER=-Ptxas.*)
