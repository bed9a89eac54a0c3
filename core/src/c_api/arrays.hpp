// The arrays of an element function. Their shapes come from the function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kiln/device.hpp"
#include "kiln/kiln.h"

namespace kiln::c_api {

/// Gives `work` the layouts and the restrictions of the arrays, and what they overwrite.
void add_layouts(PerElement& work, const kiln_array* arrays, std::size_t count);

std::vector<View> to_views(const Device& device, const element::Function& function,
                           std::int64_t elements, const kiln_array* arrays, std::size_t count);

}  // namespace kiln::c_api
