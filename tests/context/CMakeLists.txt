set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin/context)

add_library(context_device SHARED device.c blas.c)
target_include_directories(context_device PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(context_device PRIVATE ${CMAKE_DL_LIBS})

kerntape_tests()
