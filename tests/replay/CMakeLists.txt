set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

file(GLOB stack_sources ${PROJECT_SOURCE_DIR}/src/capture/stack*.c)
add_library(stack_probe MODULE stack_probe.c ${stack_sources})
target_link_libraries(stack_probe PRIVATE kerntape_base dependency::iberty Threads::Threads)

# Compiled here only to be checked; reproducers compile them for real.
file(GLOB templates ${PROJECT_SOURCE_DIR}/src/replay/template/*.c)
add_library(replay_templates OBJECT ${templates})
target_compile_definitions(replay_templates PRIVATE COMPILER="nvrtc")

find_package(OpenCL REQUIRED)
add_library(replay_subject OBJECT subject/subject.c)
target_compile_options(replay_subject PRIVATE -fvisibility=default -fno-optimize-sibling-calls)
add_library(replay_subject_on_opencl STATIC subject/opencl.c)
target_link_libraries(replay_subject_on_opencl PUBLIC OpenCL::OpenCL)
kerntape_embed(replay_subject_on_opencl subject_kernels subject/kernels.h)
add_executable(replay_subject_opencl)
add_library(replay_subject_for_python MODULE)
set_target_properties(replay_subject_for_python PROPERTIES
  PREFIX "" OUTPUT_NAME replay_subject_opencl)
foreach(target replay_subject_opencl replay_subject_for_python)
  target_link_libraries(${target} PRIVATE replay_subject replay_subject_on_opencl)
endforeach()

add_executable(replay_scenarios scenarios.c)
target_link_libraries(replay_scenarios PRIVATE opencl_main)

find_library(KERNTAPE_NVRTC nvrtc HINTS ${KERNTAPE_CUDA_INCLUDE}/../lib ${KERNTAPE_CUDA_INCLUDE}/../lib64)
if(TARGET cuda_double AND KERNTAPE_NVRTC)
  set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/subject/kernels.h)
  set(stem ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/replay_subject_cuda)
  double_kernels(${stem}.so ${kernels})
  add_custom_command(OUTPUT ${stem}.fatbin DEPENDS ${kernels} VERBATIM
                     COMMAND ${KERNTAPE_NVCC} -fatbin -arch=sm_90 -x cu ${kernels} -o ${stem}.fatbin)
  add_executable(replay_subject_cuda subject/driver.c ${stem}.so ${stem}.fatbin)
  target_compile_definitions(replay_subject_cuda PRIVATE SUBJECT_KERNELS="${stem}.fatbin")
  target_include_directories(replay_subject_cuda SYSTEM PRIVATE ${KERNTAPE_CUDA_INCLUDE})
  target_link_libraries(replay_subject_cuda PRIVATE replay_subject cuda_double ${KERNTAPE_NVRTC})
  # Reproducers open NVRTC by name, so the tests put its folder on their path.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  file(CREATE_LINK ${KERNTAPE_NVRTC} ${stem}.nvrtc SYMBOLIC)
endif()

kerntape_tests(kerntape_replay)
