# Part of the tests, and also a project of its own for cross builds, which have no cmocka.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.18)
  project(bary_hash LANGUAGES C)
  set(BARY_IO OFF CACHE BOOL "")
  add_subdirectory(../.. bary)
endif()

file(GLOB hash_sources CONFIGURE_DEPENDS *.c)
add_executable(hash ${hash_sources} ../support/random_scene.c)
bary_configure(hash)
target_include_directories(hash PRIVATE ..)
target_link_libraries(hash PRIVATE bary)
