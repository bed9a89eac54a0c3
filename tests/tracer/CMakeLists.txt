kiln_add_test_program(kiln_tracer_tests
  SOURCES derivatives_test.cpp reference_test.cpp structure_test.cpp text_test.cpp tracer_test.cpp
  LIBRARIES kiln::sdk kiln_element_checks GTest::gtest_main)
target_compile_definitions(kiln_tracer_tests PRIVATE
  KILN_VERSION_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/version_1.kiln")
kiln_discover_tests(kiln_tracer_tests tracer)
