# The scenarios need CUDA 13's compiler and headers. Without them, the tests skip.
find_program(KERNTAPE_NVCC nvcc PATHS /usr/local/cuda/bin)
get_filename_component(toolkit "${KERNTAPE_NVCC}/../.." ABSOLUTE)
set(folders ${toolkit}/include ${toolkit}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
find_path(KERNTAPE_CUDA_INCLUDE cuda.h HINTS ${folders})
find_path(KERNTAPE_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${folders})
if(KERNTAPE_CUDA_INCLUDE)
  file(STRINGS ${KERNTAPE_CUDA_INCLUDE}/cuda.h is_new REGEX "define CUDA_VERSION 13")
endif()
kerntape_tests()
if(NOT (KERNTAPE_NVCC AND is_new AND KERNTAPE_NVTX_INCLUDE))
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/tests/bin/cuda)
file(GLOB sources CONFIGURE_DEPENDS double/*.c)
add_library(cuda_double_objects OBJECT ${sources})
target_link_libraries(cuda_double_objects PUBLIC double_engine)
function(cuda_double name output)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE cuda_double_objects double_engine)
  # As in the real driver, its calls to itself never leave it.
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic ${ARGN})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY ${output})
endfunction()
cuda_double(cuda_double ${folder})
cuda_double(cuda_double_525 ${folder}/525
            LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/double/525.map)

include(../doubles/kernels.cmake)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/program/kernels.cu)
double_kernels(${folder}/kernels.so ${kernels})
add_custom_command(OUTPUT ${folder}/kernels.fatbin VERBATIM
                   DEPENDS ${kernels} program/kernels.h program/texture_kernels.h
                   COMMAND ${KERNTAPE_NVCC} -fatbin -arch=sm_90 ${kernels} -o ${folder}/kernels.fatbin)

# framework_mock(FILE FLAGS...): a library with one of the allocators in frameworks/allocators.cpp.
function(framework_mock file)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/frameworks/allocators.cpp)
  set(output ${folder}/frameworks/${file})
  get_filename_component(parent ${output} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  add_custom_command(OUTPUT ${output} DEPENDS ${source} VERBATIM
    COMMAND ${KERNTAPE_CXX} -std=c++17 -shared -fPIC -s -Wl,-z,relro ${ARGN} ${source} -o ${output})
  set(mocks ${mocks} ${output} PARENT_SCOPE)
endfunction()

framework_mock(libc10_cuda.so -DPYTORCH)
framework_mock(unknown/libc10_cuda.so -DPYTORCH -DUNKNOWN)
framework_mock(xla_cuda_plugin.so -DXLA)
framework_mock(unknown/xla_cuda_plugin.so -DXLA -DUNKNOWN)
framework_mock(cupy/cuda/memory.so)
add_custom_target(cuda_frameworks_mocks ALL DEPENDS ${mocks})

file(GLOB sources CONFIGURE_DEPENDS program/*.c)
add_executable(cuda_scenarios ${sources} ${folder}/kernels.so ${folder}/kernels.fatbin)
target_include_directories(cuda_scenarios SYSTEM PRIVATE ${KERNTAPE_CUDA_INCLUDE}
                           ${KERNTAPE_NVTX_INCLUDE})
target_link_libraries(cuda_scenarios PRIVATE cuda_double Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cuda_scenarios PROPERTIES OUTPUT_NAME scenarios
                      RUNTIME_OUTPUT_DIRECTORY ${folder})
