find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

# A test for each file. ctest is told of a file whose every test was skipped.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WLE)
  string(REGEX REPLACE ^test_ python. name ${name})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in " ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
# The longest start first, so that no core waits for them at the end.
set_tests_properties(python.pyfr_runs python.element_kernels PROPERTIES COST 100)
find_library(KILN_OCLGRIND_LIBRARY oclgrind-rt PATH_SUFFIXES oclgrind)
set_property(TEST python.element_kernels APPEND PROPERTY ENVIRONMENT
  KILN_OCLGRIND_LIBRARY=${KILN_OCLGRIND_LIBRARY})
if(TARGET kiln_command)
  set_property(TEST python.host APPEND PROPERTY ENVIRONMENT KILN_COMMAND=$<TARGET_FILE:kiln_command>)
endif()
