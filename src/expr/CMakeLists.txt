swathe_layer(expr USES functions LIBRARIES PkgConfig::hwy)
