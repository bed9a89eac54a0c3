#include "harness/cases.hpp"

#include <algorithm>

namespace kiln::cli {

DType Workload::widest_dtype() const {
  const auto is_f64 = [](const Case& item) { return item.facts.dtype == name_of(DType::f64); };
  return std::ranges::any_of(cases, is_f64) ? DType::f64 : DType::f32;
}

}  // namespace kiln::cli
