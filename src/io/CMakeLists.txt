include(${PROJECT_SOURCE_DIR}/cmake/arrow.cmake)
pkg_check_modules(snappy REQUIRED IMPORTED_TARGET GLOBAL snappy)
swathe_layer(io USES storage LIBRARIES swathe::parquet PkgConfig::hwy PkgConfig::snappy)
