#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir.hpp"

namespace kiln::codegen {

/// What each register is for, as a word after which a printer names it: the role that its generator
/// gave, or the array that it comes from, or else the kind of thing that it is.
class Roles {
 public:
  explicit Roles(const ir::Kernel& kernel);

  /// Lower-case letters and digits, starting with a letter. Empty for a register that is not used.
  std::string_view operator[](std::int32_t id) const { return roles_[id]; }

 private:
  std::vector<std::string> roles_;
};

}  // namespace kiln::codegen
