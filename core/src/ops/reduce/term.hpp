#pragma once

#include <span>
#include <vector>

#include "kiln/device.hpp"

namespace kiln {

/// The term at each place `i` of a cyclic pattern, where input `j` is `pattern[i + j * distance]`.
/// The device computes it: the host could differ in a last bit, which a term can magnify at will.
std::vector<double> evaluate_term(const Device& device, const Term& term,
                                  std::span<const double> pattern, std::int64_t distance,
                                  std::span<const double> scalars);

}  // namespace kiln
