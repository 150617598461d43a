# Small made-up libraries, for the ways into a runtime. They run no kernels: the doubles do that.
set(folder ${PROJECT_BINARY_DIR}/tests/bin/hook)
add_custom_target(hook_fixtures)

function(hook_fixture name)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default
                        RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_dependencies(hook_fixtures ${name})
endfunction()

function(hook_library name source file)
  add_library(${name} SHARED ${source})
  hook_fixture(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file})
endfunction()

hook_library(hook_driver mock_driver.c libcuda.so.1)
hook_library(hook_substitute mock_driver.c libsubstitute.so)
target_compile_definitions(hook_substitute PRIVATE SUBSTITUTE)
hook_library(hook_layered mock_layered.c libLayered.so hook_driver)
hook_library(hook_frameworks mock_frameworks.c libframeworks.so)
hook_library(hook_neighbour neighbour.c libneighbour.so hook_driver hook_frameworks)

foreach(release 12 13)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/nvrtc${release}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "libnvrtc.so.${release} { global: nvrtc*; };\n")
  hook_library(hook_nvrtc${release} mock_nvrtc.c libnvrtc.so.${release})
  target_compile_definitions(hook_nvrtc${release} PRIVATE RELEASE=${release})
  target_link_options(hook_nvrtc${release} PRIVATE LINKER:--version-script=${script})
  hook_library(hook_compiler${release} compiler_user.c libuser${release}.so hook_nvrtc${release})
endforeach()

add_executable(hook_linked linked.c)
hook_fixture(hook_linked hook_driver hook_layered)
add_executable(hook_opener opener.c)
hook_fixture(hook_opener)

kerntape_tests(kerntape_tape)
target_sources(hook_records PRIVATE ${PROJECT_SOURCE_DIR}/src/hook/shapes.c
               ${PROJECT_SOURCE_DIR}/src/hook/ticker.c)
target_compile_definitions(hook_records PRIVATE TABLES="${PROJECT_SOURCE_DIR}/src/hook/tables")

add_executable(hook_facts list_facts.c)
target_link_libraries(hook_facts PRIVATE kerntape_tape)
