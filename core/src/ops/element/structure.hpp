// Finds the structure of a graph's matrices from their numbers.
#pragma once

#include "kiln/types.hpp"
#include "ops/element/graph.hpp"

namespace kiln::element {

/// An equivalent graph in which passes, gathers and point-wise nodes have replaced each `apply`.
/// Each product's matrix moves by at most `matrix_slack` eps of `dtype`. One that has no structure
/// worth using becomes a pass of one line.
///
/// Threads read and write memory best along the slowest axis. So a Kronecker product takes that
/// axis first if no other product comes before it, and otherwise last, unless that costs much more.
Graph find_structure(const Graph& graph, DType dtype);

}  // namespace kiln::element
