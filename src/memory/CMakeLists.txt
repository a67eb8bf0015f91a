swathe_layer(memory USES base)
