// Views, and the arrays of an element function, whose shapes come from the function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "kiln/device.hpp"
#include "kiln/kiln.h"

namespace kiln::c_api {

View to_view(const Device& device, const kiln_view* given, std::string_view name);

/// Gives `work` the layouts and the restrictions of the arrays, and what they overwrite.
void add_layouts(PerElement& work, const kiln_array* arrays, std::size_t count);

std::vector<View> to_views(const Device& device, const element::Function& function,
                           std::int64_t elements, const kiln_array* arrays, std::size_t count);

}  // namespace kiln::c_api
