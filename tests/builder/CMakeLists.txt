# As a user would: one target to link, and no device. tests/conformance runs kernels.
kiln_add_test_program(kiln_builder_tests
  SOURCES compile_test.cpp field_array_test.cpp misuse_test.cpp tutorial_test.cpp
  LIBRARIES kiln::builder GTest::gtest_main)
target_compile_definitions(kiln_builder_tests PRIVATE KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
kiln_discover_tests(kiln_builder_tests builder)
