kerntape_tests(kerntape_device)

add_executable(drift_network network.c)
kerntape_embed(drift_network network_source network.cl)
find_package(OpenCL REQUIRED)
target_link_libraries(drift_network PRIVATE OpenCL::OpenCL)

find_program(KERNTAPE_NVCC nvcc PATHS /usr/local/cuda/bin)
if(KERNTAPE_NVCC)
  set(folder ${PROJECT_BINARY_DIR}/tests/bin/drift)
  set(kernel ${CMAKE_CURRENT_SOURCE_DIR}/deliver.cu)
  file(MAKE_DIRECTORY ${folder})
  include(../doubles/kernels.cmake)
  double_kernels(${folder}/deliver.so ${kernel})
  add_custom_command(OUTPUT ${folder}/deliver.fatbin DEPENDS ${kernel} VERBATIM
                     COMMAND ${KERNTAPE_NVCC} -fatbin -arch=sm_90 ${kernel} -o ${folder}/deliver.fatbin)
  add_custom_target(drift_kernels ALL DEPENDS ${folder}/deliver.so ${folder}/deliver.fatbin)
endif()
