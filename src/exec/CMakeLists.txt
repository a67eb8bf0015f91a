swathe_layer(exec USES jit plan schedule LIBRARIES PkgConfig::hwy PkgConfig::utf8proc)
