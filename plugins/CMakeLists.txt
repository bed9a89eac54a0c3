include(KilnAddPlugin.cmake)

set(left_out ${PROJECT_BINARY_DIR}/left-out.txt)
file(WRITE ${left_out} "")

function(kiln_leave_out name reason)
  set(line "kiln: left out the ${name} plugin: ${reason}")
  message(STATUS "${line}")
  file(APPEND ${left_out} "${line}\n")
endfunction()

foreach(name IN ITEMS ptx cuda hip opencl cpu)
  string(TOUPPER KILN_PLUGIN_${name} option)
  option(${option} "Build the ${name} plugin, if its vendor's headers are found" ON)
  if(${option})
    add_subdirectory(${name})
  endif()
endforeach()
