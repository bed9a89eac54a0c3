# As a user would: one target to link, and no device. tests/conformance runs kernels.
kiln_add_test_program(kiln_builder_tests
  SOURCES compile_test.cpp field_array_test.cpp misuse_test.cpp
  LIBRARIES kiln::builder GTest::gtest_main)
kiln_discover_tests(kiln_builder_tests builder)
