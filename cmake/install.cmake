# The install rules. Every installed path is relative, so the tree is relocatable.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Sets `flags` to a dependency's linker flags, and `module` to its pkg-config name, if it has one.
function(bary_describe_dependency library)
  set(module "")
  if(library MATCHES "^PkgConfig::(.+)")
    set(flags ${${CMAKE_MATCH_1}_LDFLAGS})
    set(module ${${CMAKE_MATCH_1}_MODULE_NAME})
  elseif(library STREQUAL Threads::Threads)
    set(flags -pthread)
  elseif(TARGET ${library})
    get_target_property(flags ${library} LOCATION)
  elseif(library MATCHES "^[-/]")
    set(flags ${library})
  else()
    set(flags -l${library})
  endif()
  set(flags ${flags} PARENT_SCOPE)
  set(module ${module} PARENT_SCOPE)
endfunction()

# Installs a library, static and shared, with its .pc file. ARGN lists the bary libraries it needs.
function(bary_install_library name description)
  bary_get_dependencies(${name} libraries)
  list(TRANSFORM libraries REPLACE ".+" "$<BUILD_INTERFACE:\\0>" OUTPUT_VARIABLE interface)
  foreach(library ${libraries})
    bary_describe_dependency(${library})
    if(module)
      string(APPEND private_modules " ${module}")
    else()
      string(JOIN " " private_flags ${private_flags} ${flags})
    endif()
    # With plain flags, users of find_package(bary) need not find bary's own dependencies.
    list(TRANSFORM flags REPLACE ".+" "$<INSTALL_INTERFACE:\\0>")
    list(APPEND interface ${flags})
  endforeach()
  set_property(TARGET ${name} PROPERTY INTERFACE_LINK_LIBRARIES ${ARGN} ${interface})

  set(public_modules ${ARGN})
  file(RELATIVE_PATH relative_include_directory ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${bary_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  install(TARGETS ${name} ${name}_shared EXPORT bary
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  add_dependencies(installable ${name}_shared)
endfunction()

add_custom_target(installable ALL)
install(DIRECTORY include/bary TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
bary_install_library(bary "An exact, fast triangle rasterizer and barycentric toolkit")

if(BARY_IO)
  bary_install_library(bary_io "Models, cameras and images as files, for bary" bary)
  set_target_properties(bary_io_shared PROPERTIES
    INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  # Dependencies from outside the system directories, such as conda's, are still found.
  set_target_properties(bary_io_shared bary_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS bary_program)
  add_dependencies(installable bary_program)
endif()

if(BARY_IO AND NOT BARY_SANITIZE AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  add_custom_command(OUTPUT bary.1 COMMAND bary_program --manual > bary.1 DEPENDS bary_program)
  add_custom_target(manual DEPENDS bary.1)
  add_dependencies(installable manual)
  install(FILES ${bary_BINARY_DIR}/bary.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/bary)
write_basic_package_version_file(baryConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT bary NAMESPACE bary:: FILE baryTargets.cmake DESTINATION ${package_directory})
install(FILES cmake/baryConfig.cmake ${bary_BINARY_DIR}/baryConfigVersion.cmake
  DESTINATION ${package_directory})
