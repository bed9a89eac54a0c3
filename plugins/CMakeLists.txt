include(KilnAddPlugin.cmake)

set(left_out ${PROJECT_BINARY_DIR}/left-out.txt)
file(WRITE ${left_out} "")

function(kiln_leave_out name reason)
  set(line "kiln: left out the ${name} plugin: ${reason}")
  message(STATUS "${line}")
  file(APPEND ${left_out} "${line}\n")
endfunction()

add_subdirectory(ptx)
add_subdirectory(cuda)
add_subdirectory(hip)
add_subdirectory(opencl)
