find_package(OpenCL REQUIRED)

add_library(ring_roctx SHARED roctx.c)
add_executable(ring_loop loop.c)
target_link_libraries(ring_loop PRIVATE OpenCL::OpenCL ring_roctx)

kerntape_tests(kerntape_tape)
