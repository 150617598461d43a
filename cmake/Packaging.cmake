# The program finds its libraries relative to itself, so both places are fixed under the prefix.
install(TARGETS kerntape DESTINATION bin)
set(libraries kerntape_hook kerntape-watch)
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${libraries} DESTINATION ${KERNTAPE_LIBRARY_FOLDER})
set_target_properties(kerntape-reader PROPERTIES SKIP_BUILD_RPATH ON)
if(SKBUILD)
  # A wheel has no links.
  install(FILES $<TARGET_SONAME_FILE:kerntape-reader> DESTINATION lib)
else()
  install(TARGETS kerntape-reader DESTINATION lib)
  install(FILES ${PROJECT_BINARY_DIR}/include/kerntape.h DESTINATION include)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/kerntape.pc DESTINATION lib/pkgconfig)
endif()
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The notices of what is linked in, where the system has them.
foreach(package libzstd-dev liblz4-dev zlib1g-dev libxxhash-dev libmsgpack-dev libiberty-dev
                libjansson-dev libpcre2-dev libelf-dev libbz2-1.0 liblzma5)
  get_filename_component(notice /usr/share/doc/${package}/copyright REALPATH)
  string(REGEX REPLACE "(1g)?-dev$|-1.0$|5$" "" name ${package})
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses RENAME ${name} OPTIONAL)
endforeach()

# The tarball and the wheel carry libelf, which the libraries open at run time.
get_filename_component(libelf ${LIBELF_SHARED} REALPATH)
if(NOT SKBUILD)
  set(only_in COMPONENT TGZ EXCLUDE_FROM_ALL)
endif()
install(FILES ${libelf} DESTINATION ${KERNTAPE_LIBRARY_FOLDER} RENAME libelf.so.1 ${only_in})

# Debian's zsh looks in site-functions only under /usr/local.
install(FILES ${PROJECT_BINARY_DIR}/share/zsh/site-functions/_kerntape
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions COMPONENT DEB EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageKinds.cmake)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_FILE_NAME kerntape-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The kerntape project")
set(CPACK_PACKAGE_DESCRIPTION
    "Records what an unmodified CUDA, HIP or OpenCL program does to GPU memory,
and finds the first kernel where two runs differ or a NaN appears.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libelf1 | libelf1t64")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc, make")
include(CPack)
