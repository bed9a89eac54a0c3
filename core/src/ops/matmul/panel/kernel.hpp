#pragma once

#include "ops/matmul/panel/feed.hpp"

namespace kiln::matmul::panel {

/// Its parameters are a frame's, the two tables, the counter of tiles, and then the feed's.
/// `hint` is for B and C.
Candidate build_kernel(const Product& product, const Target& target, const Layout& layout,
                       Feed& feed, int producer_warps, Cache hint);

}  // namespace kiln::matmul::panel
