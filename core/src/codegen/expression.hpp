#pragma once

#include <span>
#include <vector>

#include "codegen/ir.hpp"
#include "kiln/sdk/wire.hpp"

namespace kiln::codegen {

/// A function that touches no memory, recorded once and replayed in other kernels. Its arguments
/// are its first registers.
class Expression {
 public:
  static Bytes encode(const ir::Kernel& kernel, const ir::Operand& result);
  /// Refuses a record with an operation that this build does not know.
  explicit Expression(std::span<const std::byte> record);

  /// From then on, their kernel rounds each product, as a user's does.
  builder::Value operator()(std::span<const builder::Value> arguments) const;

 private:
  std::vector<ir::Instruction> body_;
  ir::Operand result_;
};

}  // namespace kiln::codegen
