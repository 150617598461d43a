kerntape_tests(kerntape-reader kerntape_tape)
