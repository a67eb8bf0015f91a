swathe_layer(reference USES plan)
