include(${PROJECT_SOURCE_DIR}/cmake/arrow.cmake)
swathe_layer(io USES functions storage LIBRARIES swathe::parquet PkgConfig::hwy)
