cmake_minimum_required(VERSION 3.18)
project(kerntape VERSION 0.2.0 DESCRIPTION "A flight recorder for GPU programs" LANGUAGES C)

option(KERNTAPE_TESTS "Build the tests and benchmarks (scripts/test installs what they need)" OFF)
option(KERNTAPE_WERROR "Treat warnings as errors" OFF)
set(KERNTAPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Lowest first: a layer links only to those before it.
foreach(layer base tape code device capture flow analysis replay watch workflow hook cli library)
  add_subdirectory(src/${layer})
endforeach()

include(cmake/Python.cmake)
include(cmake/Packaging.cmake)

if(KERNTAPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
