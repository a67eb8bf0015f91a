swathe_layer(vector USES memory LIBRARIES PkgConfig::hwy)
