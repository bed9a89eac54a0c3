kiln_add_test_program(kiln_tracer_tests
  SOURCES reference_test.cpp structure_test.cpp text_test.cpp tracer_test.cpp
  LIBRARIES kiln::sdk GTest::gtest_main)
kiln_discover_tests(kiln_tracer_tests tracer)
