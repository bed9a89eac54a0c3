# Element functions and their check, for the conformance suite and the emulated GPUs.
add_library(kiln_element_checks STATIC functions.cpp guarded_elements.cpp random_function.cpp)
kiln_set_defaults(kiln_element_checks)
target_compile_options(kiln_element_checks PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(kiln_element_checks PUBLIC kiln_test_support PRIVATE kiln::sdk)
