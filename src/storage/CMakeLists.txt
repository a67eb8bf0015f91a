swathe_layer(storage USES vector schedule)
