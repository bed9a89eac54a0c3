add_library(kiln_released MODULE plugin.cpp)
kiln_set_defaults(kiln_released)
target_compile_options(kiln_released PRIVATE -O0 -U_FORTIFY_SOURCE)
set_target_properties(kiln_released PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

kiln_add_test_program(kiln-released-plugin-test SOURCES plugin_test.cpp LIBRARIES GTest::gtest_main)
add_dependencies(kiln-released-plugin-test kiln_released)
add_test(NAME released.1.0.plugin COMMAND kiln-released-plugin-test)
set_tests_properties(released.1.0.plugin PROPERTIES ENVIRONMENT
  "KILN_PLUGIN_PATH=${CMAKE_CURRENT_BINARY_DIR};KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
