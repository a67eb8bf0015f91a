swathe_layer(distribute USES exec io optimize)
