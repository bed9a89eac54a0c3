kiln_add_test_program(kiln-manual-tests SOURCES listings_test.cpp LIBRARIES GTest::gtest_main)
kiln_discover_tests(kiln-manual-tests manual)

if(NOT KILN_BUILD_PYTHON OR NOT TARGET kiln_command)
  return()
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

# kiln_add_manual_test(<name> <pytest's argument>...). ctest is told if all of it was skipped.
function(kiln_add_manual_test name)
  add_test(NAME manual.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${Python_EXECUTABLE} -m pytest -q -rfs --tb=short -p no:cacheprovider ${ARGN})
  set_tests_properties(manual.${name} PROPERTIES TIMEOUT 900
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, [0-9]+ deselected in "
    ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()

kiln_add_manual_test(pages test_pages.py)
kiln_add_manual_test(examples test_examples.py -k "not gpu_benchmark")
kiln_add_manual_test(gpu-benchmarks test_examples.py -k gpu_benchmark)
# It is one of the longest tests, so it starts early.
set_tests_properties(manual.examples PROPERTIES COST 100)
