# The shared libraries, linked from the static ones' objects so that nothing is compiled twice, and
# the names that other projects link to: bary::NAME and bary::NAME_static.

# Sets `result` to the libraries that `static` links, other than bary itself.
function(bary_get_dependencies static result)
  get_target_property(libraries ${static} LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^bary$|^::@")
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

function(bary_add_shared static)
  get_target_property(kernels ${static} SOURCES)
  list(FILTER kernels INCLUDE REGEX "TARGET_OBJECTS")
  bary_get_dependencies(${static} libraries)
  set(shared ${static}_shared)
  add_library(${shared} SHARED $<TARGET_OBJECTS:${static}> ${kernels})
  add_dependencies(${shared} ${static})
  bary_configure(${shared})
  target_include_directories(${shared} PUBLIC $<BUILD_INTERFACE:${bary_SOURCE_DIR}/include>)
  target_link_libraries(${shared} PUBLIC m PRIVATE ${libraries})
  # Before 1.0, each minor version may change the structs.
  set_target_properties(${shared} PROPERTIES OUTPUT_NAME ${static} LINKER_LANGUAGE C
    VERSION ${bary_VERSION} SOVERSION ${bary_VERSION_MAJOR}.${bary_VERSION_MINOR})
  if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT BARY_SANITIZE)
    target_link_options(${shared} PRIVATE LINKER:-z,defs LINKER:--exclude-libs,ALL)
  endif()
endfunction()

function(bary_publish static name)
  if(BUILD_SHARED_LIBS OR (BARY_INSTALL AND NOT SKBUILD))
    bary_add_shared(${static})
    set_target_properties(${static}_shared PROPERTIES EXPORT_NAME ${name})
  endif()
  set_target_properties(${static} PROPERTIES EXPORT_NAME ${name}_static)
  add_library(bary::${name}_static ALIAS ${static})
  if(BUILD_SHARED_LIBS)
    add_library(bary::${name} ALIAS ${static}_shared)
  else()
    add_library(bary::${name} ALIAS ${static})
  endif()
endfunction()

bary_publish(bary bary)
if(BARY_IO)
  bary_publish(bary_io io)
endif()
if(TARGET bary_io_shared)
  # The shared core exports only the public API, so the static core supplies the private functions.
  # They have no global state.
  target_link_libraries(bary_io_shared PUBLIC bary_shared PRIVATE bary)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # A context's workers may run this library's copy of the thread pool after dlclose().
    target_link_options(bary_io_shared PRIVATE LINKER:-z,nodelete)
  endif()
endif()
