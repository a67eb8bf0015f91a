swathe_layer(base LIBRARIES PkgConfig::hwy)
target_link_libraries(swathe_base PUBLIC fmt::fmt Threads::Threads)
