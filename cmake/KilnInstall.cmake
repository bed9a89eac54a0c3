# Installs all but the plugins, as the component `core`. Each plugin is a component of its own.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)

set_target_properties(kiln_sdk PROPERTIES EXPORT_NAME sdk)
install(TARGETS kiln EXPORT kiln INCLUDES DESTINATION include)
install(TARGETS kiln_sdk EXPORT kiln INCLUDES DESTINATION include include/kiln/unstable)
install(DIRECTORY core/include/ DESTINATION include)

# The SDK's own headers, which kiln's plugins use too. They may change in any release.
install(DIRECTORY core/src/codegen core/src/ops DESTINATION include/kiln/unstable
  FILES_MATCHING PATTERN *.hpp)
file(GLOB helpers core/src/*.hpp)
install(FILES ${helpers} DESTINATION include/kiln/unstable)
install(FILES core/src/runtime/environment.hpp core/src/runtime/vendor_library.hpp
  core/src/runtime/whole_elf.hpp DESTINATION include/kiln/unstable/runtime)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
configure_file(cmake/kilnConfig.cmake.in package/kilnConfig.cmake @ONLY)
write_basic_package_version_file(package/kilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT kiln NAMESPACE kiln:: FILE kilnExports.cmake DESTINATION ${package})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package})
install(FILES cmake/KilnTargets.cmake plugins/KilnAddPlugin.cmake plugins/adapter.cpp
  plugins/plugin.map DESTINATION ${package})

# The programs find libkiln, and the command its examples, wherever the prefix is moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_PREFIX}/bin ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(program IN ITEMS kiln_command kiln-conformance)
  if(TARGET ${program})
    set_property(TARGET ${program} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
    install(TARGETS ${program} DESTINATION bin)
  endif()
endforeach()
if(TARGET kiln_command)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln DESTINATION share)
endif()
