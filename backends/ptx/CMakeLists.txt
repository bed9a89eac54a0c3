# Everything but the entry point, so that tests can reach the host side of the kernels.
add_library(kiln_ptx_backend STATIC
  async_copy.cpp
  jit_link.cpp
  panel/accumulators.cpp
  panel/async_feed.cpp
  panel/feed.cpp
  panel/generator.cpp
  panel/kernel.cpp
  panel/model.cpp
  panel/schedule.cpp
  panel/tiling.cpp
  panel/tma_feed.cpp
  ring.cpp
  tma_reduction.cpp)
kiln_set_defaults(kiln_ptx_backend)
target_link_libraries(kiln_ptx_backend PUBLIC kiln_nvidia)
