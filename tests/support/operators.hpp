#pragma once

#include <vector>

#include "kiln/operator.hpp"

namespace kiln::test {

Operator from_rows(const std::vector<std::vector<double>>& rows);

/// Each entry is a random non-zero with this probability.
Operator random_operator(int rows, int columns, double density, unsigned seed = 1);

/// Shaped like the divergence on a prism of `layers` triangles of `points` each: two dense blocks
/// within a layer, and one coupling along the prism.
Operator prism_divergence(int points, int layers);

}  // namespace kiln::test
