# What a wheel holds beside the package's Python files, as the component `python`. The folder kiln/
# is laid out as an installation's prefix is, so libkiln and the command find their files in it.
set_target_properties(kiln_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS kiln_python DESTINATION kiln COMPONENT python)

# A wheel can hold no link, so each library is there once, by the name that the loader asks for.
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
install(TARGETS kiln LIBRARY DESTINATION kiln/lib COMPONENT python NAMELINK_SKIP)

find_package(yaml-cpp REQUIRED)
foreach(library IN ITEMS fmt::fmt yaml-cpp::yaml-cpp yaml-cpp)
  if(NOT TARGET ${library})
    continue()
  endif()
  get_target_property(type ${library} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    install(CODE "file(REAL_PATH \"$<TARGET_FILE:${library}>\" file)
      file(INSTALL \"\${file}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/kiln/lib\"
        RENAME $<TARGET_SONAME_FILE_NAME:${library}>)" COMPONENT python)
  endif()
endforeach()

foreach(name IN ITEMS ptx cuda hip opencl)
  if(TARGET kiln_${name})
    set_target_properties(kiln_${name} PROPERTIES INSTALL_RPATH $ORIGIN/..)
    install(TARGETS kiln_${name} DESTINATION kiln/lib/kiln COMPONENT python)
  endif()
endforeach()

if(TARGET kiln_command)
  set_target_properties(kiln_command PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS kiln_command DESTINATION kiln/bin COMPONENT python)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln DESTINATION kiln/share COMPONENT python)
endif()
