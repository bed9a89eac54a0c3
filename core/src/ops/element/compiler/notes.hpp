// A blueprint in words. They have none of the user's text, so they can stand in generated source.
#pragma once

#include <string>

#include "ops/element/compiler/blueprint.hpp"

namespace kiln::element::compiler {

/// On one line.
std::string describe_stage(const Blueprint& blueprint, int stage);

/// Whole lines, for `explain`.
std::string describe(const Blueprint& blueprint, const Target& target);

}  // namespace kiln::element::compiler
