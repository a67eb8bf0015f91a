swathe_layer(plan USES expr storage)
