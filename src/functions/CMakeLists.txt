find_package(FastFloat REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)

swathe_layer(functions USES vector
             LIBRARIES FastFloat::fast_float PkgConfig::hwy PkgConfig::utf8proc PkgConfig::re2)
# Kernels report faults themselves, and errno would keep sqrt from being one instruction.
target_compile_options(swathe_functions PRIVATE -fno-math-errno)

if(TARGET functions_test)
  target_compile_definitions(functions_test PRIVATE SWATHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
