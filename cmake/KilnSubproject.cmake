# As part of another project: whatever links kiln::kiln gets the plugins built too, where libkiln
# looks for them, whichever folders and names that project's settings give to libraries.
foreach(name IN LISTS kiln_plugins)
  add_dependencies(kiln kiln_${name})
  set(folder $<TARGET_FILE_DIR:kiln>/kiln)
  set_target_properties(kiln_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER ${config} config)
    set_target_properties(kiln_${name} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY_${config} ${folder} ${config}_POSTFIX "")
  endforeach()
endforeach()

# A project in C or Fortran has no C++ compiler of its own, and CMake would stop at asking it.
set_property(TARGET kiln PROPERTY INTERFACE_COMPILE_FEATURES $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)

set(KILN_FORTRAN_SOURCE ${PROJECT_SOURCE_DIR}/core/include/kiln/kiln.f90)
include(${CMAKE_CURRENT_LIST_DIR}/KilnFortran.cmake)
