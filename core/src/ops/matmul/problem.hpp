// From a user's Matmul to what the planner and the generators take.
#pragma once

#include "kiln/matmul.hpp"
#include "ops/matmul/product.hpp"

namespace kiln {

/// Rounds a checked description to its type, and folds alpha into the operators.
matmul::Product make_product(const Matmul& matmul);

/// The n at which B and C take about `bytes`. It is 256 past a multiple of 1,024, so that rows
/// neither share cache sets nor end on a tile's edge.
std::int64_t columns_for(const matmul::Product& product, std::uint64_t bytes);

}  // namespace kiln
