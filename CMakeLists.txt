cmake_minimum_required(VERSION 3.25)
project(swathe VERSION 0.1.0 LANGUAGES CXX)

option(SWATHE_PYTHON "Build the Python module, for the interpreter in .venv" ON)
option(SWATHE_TESTS "Build the C++ tests" ON)
set(SWATHE_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would let a*b+c round differently from one instruction set to the next, and vectors
# move their slots as plain words whatever type they hold.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                    -fno-strict-aliasing)
add_link_options(LINKER:--as-needed)
if(SWATHE_SANITIZE)
  add_compile_options(-fsanitize=${SWATHE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SWATHE_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET GLOBAL libhwy)
if(SWATHE_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
endif()

include(cmake/layer.cmake)
foreach(layer base memory vector functions expr schedule storage io plan sql optimize exec
              reference jit api)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()
add_subdirectory(shell)
if(SWATHE_TESTS)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
if(SWATHE_PYTHON)
  add_subdirectory(python)
endif()
