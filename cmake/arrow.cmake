# Defines swathe::parquet: libparquet and libarrow with their headers.
#
# An installed Arrow C++ is used if there is one. Otherwise they come from the pyarrow wheel in the
# project's .venv, or in the folder SWATHE_PYARROW_DIR, and programs find them through an rpath.
include_guard(GLOBAL)

set(SWATHE_PYARROW_DIR "" CACHE PATH "The pyarrow package to take Arrow C++ from")
add_library(swathe::parquet INTERFACE IMPORTED GLOBAL)

if(NOT SWATHE_PYARROW_DIR)
  find_package(Parquet CONFIG QUIET GLOBAL)
  # Older releases lack the PageReader::Open that we call.
  if(Parquet_FOUND AND Parquet_VERSION VERSION_GREATER_EQUAL 25)
    target_link_libraries(swathe::parquet INTERFACE Parquet::parquet_shared Arrow::arrow_shared)
    return()
  endif()
endif()

block()
  set(package ${SWATHE_PYARROW_DIR})
  if(NOT package)
    file(GLOB package ${PROJECT_SOURCE_DIR}/.venv/lib/python3*/site-packages/pyarrow)
  endif()
  file(GLOB libraries ${package}/libparquet.so.* ${package}/libarrow.so.*)
  if(NOT package OR NOT libraries)
    message(FATAL_ERROR "Found neither Arrow C++ 25 or later nor pyarrow in .venv. Run `make`, or "
                        "set SWATHE_PYARROW_DIR.")
  endif()
  target_include_directories(swathe::parquet INTERFACE ${package}/include)
  target_link_libraries(swathe::parquet INTERFACE ${libraries})
  target_link_options(swathe::parquet INTERFACE LINKER:-rpath,${package})
endblock()
