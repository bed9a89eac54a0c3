#pragma once

#include "ops/matmul/product.hpp"
#include "tuning/scratch.hpp"

namespace kiln::matmul {

/// Random operands for a product, which is checked in a few windows of columns.
Scratch make_scratch(const Device& device, const Product& product, std::int64_t columns,
                     std::int64_t alignment);

}  // namespace kiln::matmul
