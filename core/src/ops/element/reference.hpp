// The host's answer for one element, against which kernels are checked.
#pragma once

#include <span>
#include <vector>

#include "kiln/types.hpp"
#include "ops/element/graph.hpp"

namespace kiln::element {

/// A matrix may be replaced by one whose rows each differ from its own by this many eps, measured
/// in the 1-norm and relative to the row's.
inline constexpr double matrix_slack = 64;

/// The distance from 1 to the next number of f64 or f32.
double epsilon_of(DType dtype);

/// The entries of an array in C order, and how far a sound kernel may be from each. A bound is
/// infinite where any answer is sound: near a jump or a pole, after an overflow, and for a NaN.
struct Estimate {
  std::vector<double> values;
  std::vector<double> bounds;
};

/// Computes in double, and propagates to first order the errors of a kernel that computes in
/// `dtype`. `arguments` has each argument's entries in C order, and the answer has each result's.
std::vector<Estimate> evaluate(const Graph& graph, std::span<const std::vector<double>> arguments,
                               DType dtype);

}  // namespace kiln::element
