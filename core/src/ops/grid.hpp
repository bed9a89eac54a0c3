// Launches of a kernel whose layout has `threads` and `shared_bytes`.
#pragma once

#include "kiln/sdk/generator.hpp"

namespace kiln {

/// Keeps more than `blocks` off a multiprocessor, where the target can, by asking for shared memory
/// that goes unused. DRAM is most efficient with just enough requests in flight to keep it busy.
void limit_residents(Candidate& candidate, const Target& target, int blocks);

/// The block, shared memory and launch mode in a candidate's layout, on a grid of `blocks`.
LaunchConfig launch_config(const Target& target, const Parameters& layout, std::int64_t blocks);

}  // namespace kiln
