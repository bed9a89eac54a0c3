add_library(kiln_test_support STATIC environment.cpp guarded_product.cpp operators.cpp)
kiln_set_defaults(kiln_test_support)
target_include_directories(kiln_test_support PUBLIC ..)
target_link_libraries(kiln_test_support PUBLIC kiln::kiln GTest::gmock)
