// Each function of the driver that gpus.cpp leaves out succeeds and does nothing.
#include "nvidia/driver.hpp"

// Two levels, so that a name is first expanded to its versioned symbol.
#define KILN_QUOTE(symbol) #symbol
#define KILN_DEFINE(name)                                    \
  [[gnu::weak]] int mock_##name() __asm__(KILN_QUOTE(name)); \
  int mock_##name() { return CUDA_SUCCESS; }
KILN_DRIVER_FUNCTIONS(KILN_DEFINE)
