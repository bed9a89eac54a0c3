#pragma once

#include <span>

#include "ops/element/compiler/tables.hpp"
#include "ops/element/graph.hpp"

namespace kiln::element::compiler {

/// A point-wise operation in a kernel. A comparison stays a boolean until something needs a real.
Value write_pointwise(Op op, std::span<const Value> operands, Scalar real);

Value as_real(const Value& value, Scalar real);

}  // namespace kiln::element::compiler
