set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin/context)
include_directories(${PROJECT_SOURCE_DIR}/src)

add_library(context_device SHARED device.c blas.c)
target_link_libraries(context_device PRIVATE ${CMAKE_DL_LIBS})
add_library(context_cublas SHARED device.c cublas.c)
target_link_libraries(context_cublas PRIVATE ${CMAKE_DL_LIBS})
target_link_options(context_cublas PRIVATE LINKER:-Bsymbolic)
set_target_properties(context_cublas PROPERTIES OUTPUT_NAME cublas)
add_library(context_roctx SHARED roctx.c)
add_library(context_unknown_torch SHARED unknown_torch.c)

find_program(KERNTAPE_NVCC nvcc PATHS /usr/local/cuda/bin)
get_filename_component(toolkit "${KERNTAPE_NVCC}/../.." ABSOLUTE)
find_path(KERNTAPE_NVTX_INCLUDE nvtx3/nvToolsExt.h
          HINTS ${toolkit}/include ${toolkit}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
if(KERNTAPE_NVTX_INCLUDE)
  add_executable(context_annotated annotated.c)
  target_include_directories(context_annotated SYSTEM PRIVATE ${KERNTAPE_NVTX_INCLUDE})
  target_link_libraries(context_annotated PRIVATE context_device ${CMAKE_DL_LIBS})
endif()

kerntape_tests(kerntape_analysis)
