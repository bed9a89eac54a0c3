#pragma once

#include "kiln/operator.hpp"
#include "ops/matmul/product.hpp"

namespace kiln::test {

matmul::Product product_of(const Operator& a, DType dtype = DType::f64, double beta = 0);

}  // namespace kiln::test
