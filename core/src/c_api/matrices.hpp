#pragma once

#include <string_view>

#include "kiln/device.hpp"
#include "kiln/kiln.h"

namespace kiln::c_api {

/// These check a view of the caller's, and borrow its memory unless kiln owns it.
Matrix to_matrix(const Device& device, const kiln_matrix* given, std::string_view name);
MatrixBatch to_batch(const Device& device, const kiln_matrix* given, std::string_view name);

}  // namespace kiln::c_api
