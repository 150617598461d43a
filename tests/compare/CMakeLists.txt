add_executable(compare_program program.c)
target_link_libraries(compare_program PRIVATE opencl_main)
kerntape_tests()
