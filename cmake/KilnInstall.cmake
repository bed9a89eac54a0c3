# Installs two components: `core`, which a built program needs, and `devel`, which building one
# needs. Each plugin is a component of its own. Nothing that is installed names the prefix.

# libkiln finds dependencies that lie beside it, the plugins and programs find libkiln, and the
# command its examples, wherever the prefix is moved.
set_property(TARGET kiln APPEND PROPERTY INSTALL_RPATH $ORIGIN)
foreach(name IN LISTS kiln_plugins)
  set_property(TARGET kiln_${name} APPEND PROPERTY INSTALL_RPATH $ORIGIN/..)
endforeach()

# Another project's installation gets only what its programs need to run.
if(NOT PROJECT_IS_TOP_LEVEL)
  install(TARGETS kiln LIBRARY COMPONENT core NAMELINK_SKIP)
  return()
endif()

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME devel)

install(TARGETS kiln EXPORT kiln
  LIBRARY COMPONENT core NAMELINK_COMPONENT devel INCLUDES DESTINATION include)
set_target_properties(kiln_sdk PROPERTIES EXPORT_NAME sdk)
set_target_properties(kiln_builder PROPERTIES EXPORT_NAME builder)
install(TARGETS kiln_builder kiln_sdk EXPORT kiln INCLUDES DESTINATION include)
install(DIRECTORY core/include/ DESTINATION include)
install(FILES LICENSE TYPE DOC COMPONENT core)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
find_package(fmt REQUIRED)
math(EXPR next_fmt_major "${fmt_VERSION_MAJOR} + 1")
configure_file(cmake/kilnConfig.cmake.in package/kilnConfig.cmake @ONLY)
write_basic_package_version_file(package/kilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT kiln NAMESPACE kiln:: FILE kilnExports.cmake DESTINATION ${package})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package})
install(FILES cmake/KilnFortran.cmake cmake/KilnTargets.cmake plugins/KilnAddPlugin.cmake
  plugins/adapter.cpp plugins/plugin.map DESTINATION ${package})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_PREFIX}/include)
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_PREFIX}/bin ${CMAKE_INSTALL_FULL_LIBDIR})
function(kiln_install_program target component)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS ${target} DESTINATION bin COMPONENT ${component})
endfunction()
if(TARGET kiln_command)
  kiln_install_program(kiln_command core)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln DESTINATION share COMPONENT core)
endif()
if(TARGET kiln-conformance)
  kiln_install_program(kiln-conformance devel)
endif()
