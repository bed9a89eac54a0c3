#pragma once

#include "ops/element/compiler/seating.hpp"

namespace kiln::element::compiler {

/// Writes one thread's share of some steps of a stage.
void write_strand(Frame& frame, int stage, const Seating& seating, const Indices& steps);

}  // namespace kiln::element::compiler
