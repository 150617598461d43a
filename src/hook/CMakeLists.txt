# The tables are embedded as text. Their function names, sorted, become exports.def.
set(apis cuda nvrtc hip hiprtc opencl roctx pytorch nccl libraries)
set(exports "")
foreach(api ${apis})
  set(table_${api} ${CMAKE_CURRENT_SOURCE_DIR}/tables/${api}.api)
  if(NOT EXISTS ${table_${api}})
    set(table_${api} ${CMAKE_CURRENT_SOURCE_DIR}/framework/${api}.api)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table_${api}})
  file(READ ${table_${api}} text)
  string(REGEX MATCHALL "\n(function|passive|silent|per-thread|alias) [A-Za-z0-9_]+" rows "${text}")
  string(TOUPPER ${api} upper)
  list(TRANSFORM rows REPLACE "^\n[a-z-]+ (.*)" "EXPORT(\\1, ${upper})")
  list(APPEND exports ${rows})
endforeach()
list(SORT exports)
list(JOIN exports "\n" exports)
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/exports.def CONTENT "${exports}\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kerntape_hook MODULE ${sources})
foreach(api ${apis})
  kerntape_embed(kerntape_hook hook_table_${api} ${table_${api}})
endforeach()
kerntape_embed(kerntape_hook hook_table_hip5 tables/hip.api tables/hip5.layouts)

target_include_directories(kerntape_hook PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kerntape_hook PRIVATE kerntape_capture kerntape_device kerntape_code)
target_link_options(kerntape_hook PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--exclude-libs=ALL
  LINKER:-z,defs LINKER:-z,now LINKER:-z,nodelete)
set_target_properties(kerntape_hook PROPERTIES
  OUTPUT_NAME kerntape LIBRARY_OUTPUT_DIRECTORY ${KERNTAPE_LIBRARY_OUTPUT}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
