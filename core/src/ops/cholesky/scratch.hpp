#pragma once

#include "ops/cholesky/task.hpp"
#include "tuning/scratch.hpp"

namespace kiln::cholesky {

/// The device memory that one matrix's operands take, without its status.
std::int64_t scratch_bytes_per_matrix(const Task& task);

/// Densely packed operands for a Cholesky step, which works out of place so that its inputs stay
/// valid. They repeat a few random matrices, and a few of the batch are checked.
Scratch make_scratch(const Device& device, const Task& task, std::int64_t count);

}  // namespace kiln::cholesky
