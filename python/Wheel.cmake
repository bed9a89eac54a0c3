# A wheel's package folder is an installation's prefix, which pyproject.toml fills with the
# components `core`, the plugins, `python` for the module, and `bundled` for kiln's dependencies.
set_target_properties(kiln_python PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS kiln_python DESTINATION . COMPONENT python)

# A wheel can hold no link, so each library is there once, by the name that the loader asks for.
get_target_property(soversion kiln SOVERSION)
set_target_properties(kiln PROPERTIES VERSION ${soversion})

# kiln_install_licence(<name> <pattern>...) takes the files that match.
function(kiln_install_licence name)
  file(GLOB texts ${ARGN})
  if(texts)
    install(FILES ${texts} DESTINATION share/licenses/${name} COMPONENT bundled)
  else()
    message(WARNING "Found no licence of ${name}: add it before you pass the wheel on")
  endif()
endfunction()

set(packages fmt yaml-cpp CLI11 nlohmann_json)
set(debian_names libfmt-dev libyaml-cpp-dev libcli11-dev nlohmann-json3-dev)
foreach(package debian_name IN ZIP_LISTS packages debian_names)
  string(TOLOWER ${package} name)
  string(REGEX REPLACE "^(.*)/(lib|lib64|share)/.*" "\\1" prefix "${${package}_DIR}")
  # Debian's place, and that of Fedora and Arch. conda leaves licences in its cache of packages.
  set(places ${prefix}/share/doc/${debian_name}/copyright ${prefix}/share/licenses/${name}/LICENSE*)
  file(GLOB records ${prefix}/conda-meta/${name}-*.json)
  foreach(record IN LISTS records)
    file(READ ${record} json)
    string(JSON folder ERROR_VARIABLE absent GET "${json}" extracted_package_dir)
    list(APPEND places ${folder}/info/licenses/LICENSE*)
  endforeach()
  kiln_install_licence(${name} ${places})
endforeach()
kiln_install_licence(nanobind ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)

find_package(yaml-cpp REQUIRED)
foreach(library IN ITEMS fmt::fmt yaml-cpp::yaml-cpp yaml-cpp)
  if(NOT TARGET ${library})
    continue()
  endif()
  get_target_property(type ${library} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    get_target_property(file ${library} LOCATION)
    file(REAL_PATH ${file} file)
    install(FILES ${file} TYPE LIB RENAME $<TARGET_SONAME_FILE_NAME:${library}> COMPONENT bundled)
  endif()
endforeach()
