#pragma once

#include <array>
#include <cstdint>

#include "codegen/ir.hpp"

namespace kiln::test {

/// One lane of a register: the value's own bits, and zeros above them.
using Bits = std::uint64_t;

Bits bits_of(const ir::Operand& literal);
std::int64_t integer_in(Bits bits, ir::Scalar scalar);

/// One lane of an instruction that only computes.
Bits compute(const ir::Instruction& i, const std::array<Bits, 3>& operands);

}  // namespace kiln::test
