if(NOT TARGET kiln_command)
  return()
endif()

find_package(nlohmann_json 3.11 REQUIRED)

add_executable(kiln_cli_tests
  bench_launch_test.cpp
  bench_test.cpp
  cholesky_test.cpp
  element_test.cpp
  faults_test.cpp
  fixtures.cpp
  gen_test.cpp
  matrix_formats_test.cpp
  matrix_market_test.cpp
  memory_cap_test.cpp
  outputs_test.cpp
  reduce_test.cpp
  report_test.cpp
  run_test.cpp
  tune_test.cpp
  usage_test.cpp)
kiln_set_defaults(kiln_cli_tests)
# The time goes into the subprocesses, so optimising the tests would only slow the build.
target_compile_options(kiln_cli_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_definitions(kiln_cli_tests PRIVATE KILN_COMMAND="$<TARGET_FILE:kiln_command>"
  KILN_MIX_FUNCTION="${PROJECT_SOURCE_DIR}/tests/support/mix.kiln"
  KILN_EXAMPLE_PLUGIN_FOLDER="$<TARGET_FILE_DIR:kiln_example>")
target_link_libraries(kiln_cli_tests PRIVATE
  kiln_matrix_files kiln_test_support nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
add_dependencies(kiln_cli_tests kiln_command kiln_example)
gtest_discover_tests(kiln_cli_tests TEST_PREFIX cli. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
