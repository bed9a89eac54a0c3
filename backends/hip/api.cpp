#include "hip/api.hpp"

#include "fail.hpp"

namespace kiln::hip {

void fail_with(hipError_t result, std::string_view doing) {
  fail(result == hipErrorOutOfMemory ? Status::out_of_memory : Status::failed,
       "cannot {}: {} (HIP error {})", doing, runtime().hipGetErrorString(result),
       static_cast<int>(result));
}

}  // namespace kiln::hip
