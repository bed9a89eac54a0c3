set(sources bad_input_test.cpp cache_test.cpp config_test.cpp ptx_assembly_test.cpp
  cache_faults_test.cpp cholesky_input_test.cpp reduce_test.cpp tuning_test.cpp)
set(libraries GTest::gtest_main)
find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  list(APPEND sources opencl_interop_test.cpp)
  list(APPEND libraries OpenCL::OpenCL)
endif()

kiln_add_test_program(kiln_api_tests SOURCES ${sources} LIBRARIES ${libraries})
kiln_discover_tests(kiln_api_tests api)
