file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(double_engine STATIC ${sources})
target_include_directories(double_engine PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(double_engine PUBLIC kerntape_device Threads::Threads ${CMAKE_DL_LIBS})
# It stands for device code, which races on purpose and which no sanitizer sees.
set_source_files_properties(scan.c sketch.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
set_source_files_properties(memory.c PROPERTIES COMPILE_OPTIONS -O2)
