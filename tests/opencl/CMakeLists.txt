find_package(OpenCL REQUIRED)

# What every scenario program has; tests/jobs builds more of them.
add_library(opencl_common SHARED program/common.c)
kerntape_embed(opencl_common kernel_source program/kernels.cl)
set_target_properties(opencl_common PROPERTIES C_VISIBILITY_PRESET default)
target_include_directories(opencl_common PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(opencl_common PUBLIC OpenCL::OpenCL Threads::Threads)
add_library(opencl_main OBJECT program/main.c)
target_link_libraries(opencl_main PUBLIC opencl_common)

add_executable(opencl_program program/code.c program/images.c program/memory.c program/order.c
               program/random.c)
target_link_libraries(opencl_program PRIVATE opencl_main)

kerntape_tests(kerntape_device)
