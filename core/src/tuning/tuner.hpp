#pragma once

#include <vector>

#include "tuning/contender.hpp"
#include "tuning/scratch.hpp"

namespace kiln {

/// Checks and times compiled contenders. Returns the fastest that is right, or null if none is.
Contender* race(const Device& device, std::vector<Contender>& field, const Scratch& scratch,
                const Checkpoint& checkpoint);

}  // namespace kiln
