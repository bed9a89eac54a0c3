kiln_add_test_program(kiln_unit_tests
  SOURCES cluster_test.cpp codegen_test.cpp panel_schedule_test.cpp passes_test.cpp products.cpp
          reduce_test.cpp reference_test.cpp wire_test.cpp
  LIBRARIES kiln::sdk GTest::gtest_main)
target_include_directories(kiln_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/backends)
kiln_discover_tests(kiln_unit_tests unit)
