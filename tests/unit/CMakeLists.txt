set(sources cluster_test.cpp codegen_test.cpp products.cpp reduce_test.cpp
  reference_test.cpp wire_test.cpp)
set(libraries kiln::sdk GTest::gtest_main)
if(TARGET kiln_ptx_backend)
  list(APPEND sources panel_schedule_test.cpp)
  list(APPEND libraries kiln_ptx_backend)
endif()

kiln_add_test_program(kiln_unit_tests SOURCES ${sources} LIBRARIES ${libraries})
kiln_discover_tests(kiln_unit_tests unit)
