find_library(cctz cctz REQUIRED)

swathe_layer(base LIBRARIES PkgConfig::hwy ${cctz})
target_link_libraries(swathe_base PUBLIC fmt::fmt Threads::Threads)
