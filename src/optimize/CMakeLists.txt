swathe_layer(optimize USES plan)
