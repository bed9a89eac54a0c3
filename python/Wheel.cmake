# A wheel's package folder is an installation's prefix, which pyproject.toml fills with the
# components `core`, the plugins, and `python`: the module, and the libraries that kiln links.
set_target_properties(kiln_python PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS kiln_python DESTINATION . COMPONENT python)

# A wheel can hold no link, so each library is there once, by the name that the loader asks for.
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})

find_package(yaml-cpp REQUIRED)
foreach(library IN ITEMS fmt::fmt yaml-cpp::yaml-cpp yaml-cpp)
  if(NOT TARGET ${library})
    continue()
  endif()
  get_target_property(type ${library} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    get_target_property(file ${library} LOCATION)
    file(REAL_PATH ${file} file)
    install(FILES ${file} TYPE LIB RENAME $<TARGET_SONAME_FILE_NAME:${library}> COMPONENT python)
  endif()
endforeach()
