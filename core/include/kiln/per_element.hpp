/// @file
/// Plans a traced function, to run it on every element in one kernel.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kiln/element.hpp"
#include "kiln/plan.hpp"
#include "kiln/restriction.hpp"
#include "kiln/stream.hpp"

namespace kiln {

/// A traced function, run on every element in one kernel.
///
/// A plan compiles in one layout for each array, and `Layout::of` gives the fastest that takes a
/// view. The number of elements, the other strides and the scalars come at `bind`.
struct PerElement {
  static constexpr std::int64_t max_elements = 2'147'483'647;

  element::Function function;
  DType dtype = DType::f64;
  /// One for each array, the arguments and then the results. If it is empty, all are packed.
  std::vector<Layout> layouts{};
  /// The number of elements to choose for; 0 for one that fills the device. The plan serves any.
  std::int64_t elements = 0;
  /// Tuning and `measure` use their indices for restricted arrays with as many points, and else
  /// make some up. The plan serves any restriction.
  std::vector<Restriction> samples{};

  /// A result that may be the very same view as an argument. Both count among the arrays.
  struct InPlace {
    std::int32_t argument;
    std::int32_t result;
  };
  /// Neither array of a pair may be restricted.
  std::vector<InPlace> in_place{};
};

/// The additions, multiplications and other point-wise operations that kiln does for one element.
KILN_API std::int64_t flops_of(const PerElement& work);

/// An element function's compiled kernels, for any number of elements and any run-time strides.
class KILN_API PerElementPlan : public detail::Plan {
 public:
  using Plan::Plan;

  /// Checks the operands and prepares the launch. Compiles nothing. `arrays` has the array
  /// arguments and then the results, each of (elements, its shape...). A result may overlap
  /// another array only as `in_place` allows.
  Launch bind(std::span<const View> arrays, std::span<const double> scalars = {}) const {
    return bind_views(arrays, scalars);
  }
};

}  // namespace kiln
