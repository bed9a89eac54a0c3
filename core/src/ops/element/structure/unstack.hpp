#pragma once

#include "ops/element/graph.hpp"

namespace kiln::element::structure {

/// Takes apart the fields that only stack others, as a gradient's three directions may be. They
/// would be gathered together and then picked apart again, each time through shared memory.
Graph unstacked(const Graph& graph);

}  // namespace kiln::element::structure
