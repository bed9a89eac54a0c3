#pragma once

#include <map>
#include <string>

#include "codegen/ir.hpp"

namespace kiln::test {

/// Reads back what `codegen::print_ir` wrote, by the kernels' names.
std::map<std::string, ir::Kernel> read_listing(const std::string& text);

}  // namespace kiln::test
