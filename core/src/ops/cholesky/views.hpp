// How views with any batch axes come to fit a Cholesky step's kernels.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kiln/cholesky.hpp"

namespace kiln::cholesky {

/// The names of a step's matrices, in the order that `bind` takes them.
std::string_view letters_of(Cholesky::Step step);

/// The operands with so many batch axes or, for 0, as `MatrixBatch`es and a `Matrix` lie. Rejects
/// views that do not fit.
std::vector<View> arranged(std::span<const View> views, Cholesky::Step step, int batch_axes);

}  // namespace kiln::cholesky
