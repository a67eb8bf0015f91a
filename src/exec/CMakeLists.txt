swathe_layer(exec USES plan schedule)
