kerntape_layer(flow kerntape_tape)
