// Every function that gpu.cpp does not define succeeds.
#include "hip/api.hpp"

// Each gets its symbol by a label, since the headers have declared its name with another type.
#define KILN_SUCCEED(name)                    \
  [[gnu::weak]] int mock_##name() asm(#name); \
  int mock_##name() { return 0; }

KILN_HIP_FUNCTIONS(KILN_SUCCEED)
KILN_HIPRTC_FUNCTIONS(KILN_SUCCEED)
KILN_SUCCEED(hipGetDevice)
KILN_SUCCEED(hipSetDevice)
KILN_SUCCEED(hipGetStreamDeviceId)
KILN_SUCCEED(hipThreadExchangeStreamCaptureMode)
