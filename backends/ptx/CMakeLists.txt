# Everything but the entry point, so that tests can reach the host side of the kernels.
add_library(kiln_ptx_backend STATIC bulk_copy.cpp jit_link.cpp ring.cpp tma_panel.cpp tma_reduction.cpp)
kiln_set_defaults(kiln_ptx_backend)
target_link_libraries(kiln_ptx_backend PUBLIC kiln_nvidia)
