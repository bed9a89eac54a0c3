#pragma once

#include "ops/element/graph.hpp"

namespace kiln::element::structure {

/// Reorders each sum so that passes along the same lines are added first, which one thread can then
/// do in registers. Those of one matrix become one pass: M x + M y is M (x + y).
///
/// Products that start alike share their first passes, as equal nodes are kept once. This lets
/// those that end alike, as in a divergence, share their last.
Graph with_gathered_sums(const Graph& graph);

}  // namespace kiln::element::structure
