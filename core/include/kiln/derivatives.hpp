/// @file
/// The derivatives of an element function. Each is a function too, which can be planned, saved and
/// differentiated again. It has a function's limits, and its tangents count among the arrays.
///
/// # Where a function is not smooth
///
/// - `where` has the derivative of the choice that it takes. A NaN or an infinity in the other does
///   no harm, in either derivative.
/// - At a tie, `maximum` and `minimum` have half of each operand's derivative. A tie in the `max`
///   or `min` of an array gives the entries shares that add up to 1.
/// - `abs`, `hypot` and a norm have the derivative 0 at 0.
/// - At x = 0, the derivative of `pow(x, y)` by x is its limit: 0 for y > 1 and for y = 0, 1 for y
///   = 1, and otherwise infinite. By y it is 0.
/// - `sqrt` at 0 and other infinite slopes give infinity, but a tangent or cotangent of 0 stays 0.
/// - A step (`floor`, `ceil`, `trunc`, `rint`, `sign` or a comparison) counts as constant, so that
///   `(u > 0) * u` or a minmod limiter has the derivative that you expect. If the results depend on
///   the arguments that vary through steps alone, there is no useful derivative, and both functions
///   throw Status::invalid_argument, naming the step.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kiln/element.hpp"

namespace kiln::element {

/// How a derivative takes an argument's tangent, or a result's cotangent.
enum class Seed : std::uint8_t {
  none,    ///< It is zero, and is no argument.
  array,   ///< An array of the same shape. For a scalar, that is one value for each element.
  scalar,  ///< One number for all entries of all elements.
};

/// The Jacobian times a vector. `tangents` has a seed for each argument of `f`. The function takes
/// those arguments and then their tangents, and gives the tangent of each result.
KILN_API Function jvp(const Function& f, const std::vector<Seed>& tangents);

/// The transposed Jacobian times a vector. `cotangents` has a seed for each result of `f`. The
/// function takes the arguments of `f` and then those cotangents, and gives the cotangents of the
/// listed `arguments`. That of a scalar or a shared array is each element's share of their sum.
KILN_API Function vjp(const Function& f, const std::vector<Seed>& cotangents,
                      const std::vector<std::int32_t>& arguments);

/// Gives the field whose points are these entries of an argument. A scalar has the one entry 0.
using Read = std::function<Field(std::int32_t argument, std::span<const std::int32_t> entries)>;
/// Is told that these entries of a result are the points of a field, or its only point.
using Write = std::function<void(std::int32_t result, const Field& field,
                                 std::span<const std::int32_t> entries)>;

/// Records `f` as a part of another function.
KILN_API void replay(const Function& f, Tracer& tracer, const Read& read, const Write& write);

}  // namespace kiln::element
