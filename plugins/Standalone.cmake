# Lets a folder beside this file be a project of its own, built against an installed kiln.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(KILN_UNITY_BUILD "Compile the sources of a folder as one unit" ON)
find_package(kiln REQUIRED)

function(kiln_leave_out name reason)
  message(FATAL_ERROR "cannot build the ${name} plugin: ${reason}")
endfunction()
