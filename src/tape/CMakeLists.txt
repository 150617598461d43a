kerntape_layer(tape kerntape_base dependency::zstd dependency::xxhash m)
