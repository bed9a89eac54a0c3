// How views of any axes come to fit a reduction's kernels.
#pragma once

#include <span>
#include <vector>

#include "kiln/reduce.hpp"

namespace kiln::reduce {

void check_layout(const ReduceLayout& layout);

/// The inputs and the result as matrices or, for a strided layout, as (kept axes..., reduced
/// axes...). Rejects views that do not fit the layout.
std::vector<View> arranged(std::span<const View> views, const ReduceLayout& layout, bool all);

}  // namespace kiln::reduce
