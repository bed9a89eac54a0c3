# A plugin that runs a GPU's kernels on the host. Its runtime is the example plugin's.
set(example ${PROJECT_SOURCE_DIR}/plugins/example)
kiln_add_plugin(emulator
  SOURCES arithmetic.cpp block.cpp listing.cpp plugin.cpp ${example}/backend.cpp ${example}/device.cpp)
target_include_directories(kiln_emulator PRIVATE ${example} ${PROJECT_SOURCE_DIR}/backends)
set_target_properties(kiln_emulator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

kiln_add_test_program(kiln_emulated_tests
  SOURCES cholesky_test.cpp element_test.cpp matmul_test.cpp
          ../conformance/guarded_systems.cpp ../conformance/lapack.cpp
  LIBRARIES ${CMAKE_DL_LIBS} kiln_element_checks GTest::gtest_main)
target_compile_definitions(kiln_emulated_tests PRIVATE
  KILN_EMULATOR_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(kiln_emulated_tests kiln_emulator)
kiln_discover_tests(kiln_emulated_tests emulated)
