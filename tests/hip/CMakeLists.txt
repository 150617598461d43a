include(../doubles/kernels.cmake)

# Real compilers' output. Tests skip what is absent.
find_program(KERNTAPE_HIPCC hipcc)
find_program(KERNTAPE_CLANG_19 clang++-19)

file(GLOB kernel_sources CONFIGURE_DEPENDS *.hip)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hip)
set(subject ${PROJECT_SOURCE_DIR}/tests/replay/subject)
set(managed ${CMAKE_CURRENT_SOURCE_DIR}/managed.cu)
set(textures ${PROJECT_SOURCE_DIR}/tests/gpu/textures.cu)
set(texture_kernels ${PROJECT_SOURCE_DIR}/tests/cuda/program/texture_kernels.h)
set(outputs "")
macro(hip_output name sources)
  add_custom_command(OUTPUT ${name} COMMAND ${ARGN} -o ${name} DEPENDS ${sources} VERBATIM)
  list(APPEND outputs ${name})
endmacro()

if(KERNTAPE_HIPCC)
  # Given no target, hipcc looks for a GPU and complains.
  set(hipcc ${CMAKE_COMMAND} -E env HCC_AMDGPU_TARGET=gfx90a ${KERNTAPE_HIPCC} -std=c++17 -w)
  hip_output(scenarios.o "${kernel_sources}" ${hipcc} -O1 -Xarch_host -O0 -fPIC -c
             ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.hip)
  hip_output(scenarios scenarios.o ${KERNTAPE_CXX} scenarios.o -lamdhip64 -pthread)
  hip_output(kernels.hipfb ${kernels} ${hipcc} --genco ${kernels})
  file(GLOB subject_sources CONFIGURE_DEPENDS ${subject}/*)
  hip_output(subject.o "${subject_sources}" ${hipcc} -O1 -Xarch_host -O0 -fPIC -c -x hip
             ${subject}/runtime.cu)
  hip_output(managed.o ${managed} ${hipcc} -O1 -Xarch_host -O0 -fPIC -c -x hip ${managed})
  hip_output(managed managed.o ${KERNTAPE_CXX} managed.o -lamdhip64)
  hip_output(managed.hipfb ${managed} ${hipcc} --genco -x hip ${managed})
  hip_output(textures.o "${textures};${texture_kernels}" ${hipcc} -O1 -Xarch_host -O0 -fPIC -c -x hip
             ${textures})
  hip_output(textures textures.o ${KERNTAPE_CXX} textures.o -lamdhip64)
  hip_output(textures.hipfb textures.o ${hipcc} --genco -x hip ${textures})
endif()
if(KERNTAPE_HIPCC AND KERNTAPE_CLANG_19)
  hip_output(compressed.hipfb ${kernels} ${KERNTAPE_CLANG_19} -std=c++17 -O1 -w -nogpuinc -nogpulib
             -DBARE_CLANG --offload-arch=gfx90a --cuda-device-only --offload-compress ${kernels})
endif()

double_kernels(libhip_kernels.so ${kernels})
double_kernels(libhip_kernels_planted.so ${kernels} -DPLANT)
double_kernels(libsubject_kernels.so ${subject}/kernels.h)
double_kernels(libmanaged_kernels.so ${managed})
double_kernels(libtexture_kernels.so ${texture_kernels} -DTEXTURES_OF_HIP -w)
add_custom_target(hip_outputs ALL DEPENDS ${outputs}
  libhip_kernels.so libhip_kernels_planted.so libmanaged_kernels.so libsubject_kernels.so
  libtexture_kernels.so)

# hip_double(NAME VERSION SOURCES...): rocmVERSION/libNAME.so.VERSION
function(hip_double name version)
  set(target double_${name}_${version})
  add_library(${target} SHARED ${ARGN})
  target_compile_definitions(${target} PRIVATE DOUBLE_ROCM=${version})
  target_link_libraries(${target} PRIVATE double_engine)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/double/versions.map LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY rocm${version})
  add_dependencies(hip_outputs ${target})
endfunction()

set(runtime double/arrays.c double/code.c double/graph.c double/memory.c double/runtime.c)
hip_double(amdhip64 5 ${runtime} double/compiler.c)
hip_double(amdhip64 7 ${runtime})
hip_double(hiprtc 7 double/compiler.c)
# The newer double also serves programs that were linked to the installed library.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/rocm7)
file(CREATE_LINK libamdhip64.so.7 ${CMAKE_CURRENT_BINARY_DIR}/rocm7/libamdhip64.so.5 SYMBOLIC)

if(KERNTAPE_HIPCC)
  hip_output(subject "subject.o;double_amdhip64_7;double_hiprtc_7" ${KERNTAPE_CXX} subject.o
             -x c ${subject}/subject.c -x none rocm7/libamdhip64.so rocm7/libhiprtc.so)
  add_custom_target(hip_subject ALL DEPENDS subject)
  add_dependencies(hip_subject hip_outputs)
endif()

foreach(program compile newer scan)
  add_executable(hip_${program} ${program}.c)
  target_include_directories(hip_${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(hip_${program} PRIVATE kerntape_device)
  add_dependencies(hip_outputs hip_${program})
endforeach()

kerntape_tests()
