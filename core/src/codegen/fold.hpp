#pragma once

#include <optional>

#include "codegen/ir.hpp"

namespace kiln::codegen {

/// A literal as its type holds it: a real is rounded, and an integer wraps.
ir::Operand as_held(ir::Operand literal);

/// The result of a pure instruction on scalars, if the host can tell it exactly: a literal, or one
/// of its operands. Its literals are as their types hold them.
std::optional<ir::Operand> fold(const ir::Instruction& i);

}  // namespace kiln::codegen
