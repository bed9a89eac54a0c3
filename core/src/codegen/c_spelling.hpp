// How the C family writes types and values. Each value is a local variable. In a dialect without
// vector arithmetic, each lane is one, and vectors appear only at loads and stores. With it, a
// vector of booleans is one of ints, each 0 or -1.
#pragma once

#include <fmt/format.h>

#include <string>

#include "codegen/ir.hpp"
#include "codegen/roles.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::codegen {

/// Fills in a dialect's pattern. fmt 12 does not see the name of an argument that is const.
std::string spell(std::string_view pattern, auto... names) {
  return fmt::vformat(pattern, fmt::make_format_args(names...));
}

class CSpelling {
 public:
  CSpelling(const ir::Kernel& kernel, const Dialect& dialect) : dialect_(dialect), roles_(kernel) {}

  bool is_split(ir::Type type) const { return type.lanes > 1 && !dialect_.vector_arithmetic; }
  bool is_native_vector(ir::Type type) const { return type.lanes > 1 && !is_split(type); }
  /// How many variables hold a value.
  int parts(ir::Type type) const { return is_split(type) ? type.lanes : 1; }

  std::string scalar_type(ir::Scalar scalar) const;
  std::string vector_type(ir::Scalar scalar, int lanes) const;
  std::string pointer_type(ir::Space space, const std::string& pointee) const;
  /// Masks are as wide as the values that they come from or choose between.
  std::string mask_type(ir::Type type) const;
  /// The type of the variable, or variables, that hold a value.
  std::string type_name(ir::Type type) const;

  /// A literal, or the variable that holds a lane.
  std::string name(const ir::Operand& operand, int lane = 0) const;
  std::string whole_name(const ir::Operand& operand) const;
  std::string component(const std::string& vector, int lane) const;
  std::string converted(const std::string& type, const std::string& vector) const;

 private:
  const Dialect& dialect_;
  Roles roles_;
};

}  // namespace kiln::codegen
