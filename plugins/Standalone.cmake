# Lets a folder beside this file be a project of its own, built against an installed kiln.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(KILN_UNITY_BUILD "Compile the sources of a folder as one unit" ON)

# kiln's own plugins use the SDK's private headers, which are not installed and change with releases.
get_filename_component(tree ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
file(STRINGS ${tree}/CMakeLists.txt declaration REGEX "^project")
string(REGEX MATCH "[0-9.]+" version "${declaration}")
find_package(kiln ${version} EXACT REQUIRED)
target_include_directories(kiln::sdk INTERFACE ${tree}/core/src)

function(kiln_leave_out name reason)
  message(FATAL_ERROR "cannot build the ${name} plugin: ${reason}")
endfunction()
