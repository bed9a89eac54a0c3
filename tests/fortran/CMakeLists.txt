# A script calls the compiler, so that kiln itself needs none, and the test says if there is none.
add_test(NAME fortran.solver COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE_DIR:kiln>)
set_tests_properties(fortran.solver PROPERTIES SKIP_RETURN_CODE 3 TIMEOUT 300
  ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)

add_test(NAME fortran.matches-header COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/matches_header.py)
