set(sources bad_input_test.cpp cache_test.cpp config_test.cpp ptx_assembly_test.cpp
  cache_faults_test.cpp cholesky_input_test.cpp device_memory_test.cpp element_test.cpp
  reduce_test.cpp store_test.cpp tuning_test.cpp view_test.cpp read_only_test.cpp)
set(libraries GTest::gtest_main)
find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  list(APPEND sources opencl_interop_test.cpp)
  list(APPEND libraries OpenCL::OpenCL)
endif()

kiln_add_test_program(kiln_api_tests SOURCES ${sources} LIBRARIES ${libraries})
target_compile_definitions(kiln_api_tests PRIVATE
  KILN_RECORDER_FOLDER="$<TARGET_FILE_DIR:kiln_recorder>")
add_dependencies(kiln_api_tests kiln_recorder)
kiln_discover_tests(kiln_api_tests api)

# libkiln hides the interface that operations declare themselves by, so these take its objects.
find_package(Boost REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
kiln_add_test_program(kiln_declared_tests
  SOURCES declared/operation_test.cpp declared/region_test.cpp
  LIBRARIES $<TARGET_OBJECTS:kiln> kiln::sdk Boost::headers Threads::Threads GTest::gtest_main
    $<TARGET_NAME_IF_EXISTS:yaml-cpp> $<TARGET_NAME_IF_EXISTS:yaml-cpp::yaml-cpp>)
target_compile_definitions(kiln_declared_tests PRIVATE
  KILN_RECORDER_FOLDER="$<TARGET_FILE_DIR:kiln_recorder>")
add_dependencies(kiln_declared_tests kiln_recorder)
kiln_discover_tests(kiln_declared_tests api)
