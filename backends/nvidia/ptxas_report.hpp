#pragma once

#include <string>

#include "kiln/types.hpp"

namespace kiln::nvidia {

/// What `ptxas -v` says of the first kernel in a compiler's log.
Resources read_ptxas_report(const std::string& log);

}  // namespace kiln::nvidia
