# In a project that has Fortran: the target kiln::fortran, which is the module in
# KILN_FORTRAN_SOURCE. A compiled module suits only its own compiler, so that project builds it.
if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET kiln_fortran)
  return()
endif()

add_library(kiln_fortran STATIC EXCLUDE_FROM_ALL ${KILN_FORTRAN_SOURCE})
add_library(kiln::fortran ALIAS kiln_fortran)
set_target_properties(kiln_fortran PROPERTIES
  Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kiln_fortran POSITION_INDEPENDENT_CODE ON)
target_include_directories(kiln_fortran PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/kiln_fortran>)
target_link_libraries(kiln_fortran PUBLIC kiln::kiln)
