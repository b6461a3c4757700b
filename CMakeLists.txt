cmake_minimum_required(VERSION 3.18)
project(bary VERSION 0.1.0 LANGUAGES C)

set(top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(top_level ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

option(BARY_TESTS "Build the tests" OFF)
option(BARY_WERROR "Treat compiler warnings as errors" OFF)
option(BARY_THREADS "Use pthreads" ON)
set(BARY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/compiler.cmake)
include(cmake/core.cmake)

if(BARY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
