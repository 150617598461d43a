# The OpenCL form of the example, which the tests run. Users build it with heat/Makefile.
find_package(OpenCL REQUIRED)
foreach(program heat-opencl heat-opencl-tiled heat-opencl-unset)
  add_executable(${program} heat/heat.c)
  target_compile_options(${program} PRIVATE -Wa,-I${CMAKE_CURRENT_SOURCE_DIR}/heat)
  target_link_libraries(${program} PRIVATE OpenCL::OpenCL)
endforeach()
target_compile_definitions(heat-opencl-tiled PRIVATE TILED)
target_compile_definitions(heat-opencl-unset PRIVATE UNSET)
