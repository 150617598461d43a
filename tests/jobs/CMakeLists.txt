find_package(OpenCL REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

add_library(job_library SHARED library.c)
set_target_properties(job_library PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(job_library PUBLIC opencl_common)
add_executable(job_program process.c)
target_link_libraries(job_program PRIVATE job_library opencl_main)

add_executable(mpi_program ranks.c)
target_link_libraries(mpi_program PRIVATE opencl_main MPI::MPI_C)

add_executable(damage damage.c)
target_link_libraries(damage PRIVATE kerntape_tape)

add_executable(made_up_job made_up_job.c)
target_link_libraries(made_up_job PRIVATE kerntape_tape)

kerntape_tests()

# A job on the doubles of CUDA and NCCL. Without CUDA 13's compiler and headers, its tests skip.
if(NOT TARGET cuda_double)
  return()
endif()
set(folder ${PROJECT_BINARY_DIR}/tests/bin/nccl)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/nccl/kernels.cu)
file(MAKE_DIRECTORY ${folder})
double_kernels(${folder}/kernels.so ${kernels})
add_custom_command(OUTPUT ${folder}/kernels.fatbin DEPENDS ${kernels} VERBATIM
                   COMMAND ${KERNTAPE_NVCC} -fatbin -arch=sm_90 ${kernels} -o ${folder}/kernels.fatbin)
add_custom_target(nccl_kernels ALL DEPENDS ${folder}/kernels.so ${folder}/kernels.fatbin)

add_library(nccl_double SHARED nccl/double.c)
set_target_properties(nccl_double PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2
                      C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${folder})
add_executable(trainer nccl/trainer.c)
target_link_libraries(trainer PRIVATE nccl_double)
add_executable(static_trainer nccl/trainer.c nccl/double.c)
foreach(target nccl_double trainer static_trainer)
  target_include_directories(${target} SYSTEM PRIVATE ${KERNTAPE_CUDA_INCLUDE})
  target_link_libraries(${target} PRIVATE cuda_double Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endforeach()
