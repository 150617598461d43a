find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(KERNTAPE_SAMPLES ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Sample files; the tests that need them skip where the folder is absent")
set(KERNTAPE_TEST_ENVIRONMENT
    KERNTAPE_BUILD=${PROJECT_BINARY_DIR} KERNTAPE_SAMPLES=${KERNTAPE_SAMPLES}
    KERNTAPE_SANITIZE=${KERNTAPE_SANITIZE} PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support
    PYTHONDONTWRITEBYTECODE=1)

# kerntape_tests(LIBRARIES...): each test_*.c (cmocka) and test_*.py (unittest) in this folder.
function(kerntape_tests)
  get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB files CONFIGURE_DEPENDS test_*.c test_*.py)
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    string(REGEX REPLACE "^test" ${area} name ${name})
    if(file MATCHES "\\.c$")
      add_executable(${name} ${file})
      target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
      target_link_libraries(${name} PRIVATE ${ARGN} ${CMOCKA_LIBRARY})
      add_test(NAME ${name} COMMAND ${name})
    else()
      add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} ${file} -v)
    endif()
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${KERNTAPE_TEST_ENVIRONMENT}" TIMEOUT 900)
  endforeach()
endfunction()

set(KERNTAPE_TEST_FOLDERS "*;../bench;../examples" CACHE STRING "The folders under tests to build")
list(TRANSFORM KERNTAPE_TEST_FOLDERS APPEND /CMakeLists.txt OUTPUT_VARIABLE patterns)
file(GLOB areas CONFIGURE_DEPENDS ${patterns})
foreach(area ${areas})
  get_filename_component(folder ${area} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  add_subdirectory(${folder} ${name})
endforeach()
