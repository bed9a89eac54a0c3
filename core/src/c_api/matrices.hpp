#pragma once

#include <string_view>

#include "kiln/device.hpp"
#include "kiln/kiln.h"

namespace kiln::c_api {

/// These check a view of the caller's, and borrow its memory unless kiln owns it.
Matrix to_matrix(const Device& device, const kiln_matrix* given, std::string_view name);
/// `zero_is_empty` if another operand has shown that a count of 0 was not left out.
MatrixBatch to_batch(const Device& device, const kiln_matrix* given, std::string_view name,
                     bool zero_is_empty = false);

/// Whether a solve is of no matrices, and not of one whose count is left out. Rejects it where that
/// cannot be told.
bool is_empty_solve(const Device& device, std::int64_t planned_batch, const kiln_matrix* l,
                    const kiln_matrix* b, const kiln_matrix* x);

}  // namespace kiln::c_api
