# The installed library. It takes the commands' own JSON from their archive.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kerntape-reader SHARED ${sources} ../code/reading/libelf_linked.c)
# The archives of elfutils cannot go into a shared object, so its shared libraries come first.
find_library(LIBDW_SHARED libdw.so.1 REQUIRED)
find_library(LIBELF_SHARED libelf.so.1 REQUIRED)
target_link_libraries(kerntape-reader PRIVATE -Wl,--push-state,--no-as-needed ${LIBDW_SHARED}
                      ${LIBELF_SHARED} -Wl,--pop-state kerntape_cli)
target_link_options(kerntape-reader PRIVATE LINKER:--exclude-libs=ALL LINKER:-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kerntape-reader PROPERTIES
  SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
configure_file(kerntape.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/kerntape.pc @ONLY)
configure_file(kerntape.h ${PROJECT_BINARY_DIR}/include/kerntape.h COPYONLY)
