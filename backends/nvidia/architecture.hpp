#pragma once

#include <string>
#include <string_view>

#include "kiln/sdk/target.hpp"

namespace kiln::nvidia {

/// 90 for "sm_90".
int parse_sm(std::string_view architecture);

/// The first CUDA version, such as 12080, that compiles for this SM; 0 if the table lacks it.
int first_cuda_version(int sm);

bool is_too_old(int sm);

/// The PTX target for an SM, without its compiler. An SM that the table lacks gets plain sm_80 PTX,
/// which the driver of any later GPU compiles, and the default config.
Target target_for(int sm);

}  // namespace kiln::nvidia
