# A wheel's package folder is an installation's prefix, which pyproject.toml fills with the
# components `core`, the plugins, and `python`: the module, and the libraries that kiln links.
set_target_properties(kiln_python PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS kiln_python DESTINATION . COMPONENT python)

# A wheel can hold no link, so each library is there once, by the name that the loader asks for.
get_target_property(soversion kiln SOVERSION)
set_target_properties(kiln PROPERTIES VERSION ${soversion})

# Takes a library's licence from where Debian, or Fedora and Arch, keep it.
function(kiln_install_licence name library_file)
  string(REGEX REPLACE "/lib(64)?/.*" "" prefix ${library_file})
  file(GLOB texts ${prefix}/share/doc/lib${name}-dev/copyright ${prefix}/share/licenses/${name}/LICENSE*)
  if(texts)
    install(FILES ${texts} DESTINATION share/licenses/${name} COMPONENT python)
  else()
    message(WARNING "Found no licence of ${name} in ${prefix}/share: add it before you pass the wheel on")
  endif()
endfunction()

find_package(yaml-cpp REQUIRED)
foreach(library IN ITEMS fmt::fmt yaml-cpp::yaml-cpp yaml-cpp)
  if(NOT TARGET ${library})
    continue()
  endif()
  get_target_property(type ${library} TYPE)
  if(NOT type MATCHES "SHARED|STATIC")
    continue()
  endif()
  get_target_property(file ${library} LOCATION)
  file(REAL_PATH ${file} file)
  string(REGEX REPLACE "::.*" "" name ${library})
  kiln_install_licence(${name} ${file})
  if(type STREQUAL SHARED_LIBRARY)
    install(FILES ${file} TYPE LIB RENAME $<TARGET_SONAME_FILE_NAME:${library}> COMPONENT python)
  endif()
endforeach()
