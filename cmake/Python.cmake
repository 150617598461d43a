# The package finds bin/ and lib/ inside itself, as in the wheel. These links let it be imported
# from a build, with PYTHONPATH=BUILD/python.
set(package ${PROJECT_BINARY_DIR}/python/kerntape)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/kerntape/*.py
     ${PROJECT_SOURCE_DIR}/python/kerntape/_pytest)
foreach(path ${modules} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
