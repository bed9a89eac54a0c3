add_library(kiln_test_support STATIC disks.cpp environment.cpp guarded_product.cpp
  guarded_reduction.cpp operators.cpp strided_product.cpp)
kiln_set_defaults(kiln_test_support)
target_include_directories(kiln_test_support PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
target_link_libraries(kiln_test_support PUBLIC kiln::kiln GTest::gmock)
