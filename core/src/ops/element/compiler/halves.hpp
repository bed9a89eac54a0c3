// Cuts point-wise code in two, so that its results need not all be in shared memory at once.
//
// A gradient may go both to a product and, through a flux, to another. Computed in one go, the
// gradient and the flux are both held until the products have run. Cut in two, the first product
// runs between the halves, and the flux then overwrites the gradient.
#pragma once

#include "ops/element/task.hpp"

namespace kiln::element::compiler {

enum class Half : std::uint8_t {
  first,   ///< Also all of a map that is not cut, and all that is no map.
  second,  ///< Runs after the products that take the first half's results.
  either,  ///< Needs no product, as a metric does not, and is worked out again by each half.
};

/// By node. `maps` gives the number of each node's map, which is negative if it has none.
std::vector<Half> halves_of(const Task& task, const Indices& maps);

}  // namespace kiln::element::compiler
