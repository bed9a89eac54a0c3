#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/element/saved_function.hpp"
#include "ops/operation.hpp"

namespace kiln::cli::element {

inline Kind<DType> dtype_kind() { return dtype_among({DType::f64, DType::f32}); }
inline Kind<std::int64_t> elements_kind() { return whole_number(0, PerElement::max_elements); }
/// Such as "packed", or "blocked:32".
Kind<Layout> layout_kind();

/// A saved function, with as much as the command line or a case list says about its arrays.
struct Spec {
  std::string function;
  std::optional<DType> dtype;
  std::optional<std::int64_t> elements;
  std::vector<Named<Layout>> layouts;
  std::vector<Named<std::string>> indices;
  bool atomic = false;
};

struct CaseOptions {
  std::vector<std::string> files;
  Spec given;        ///< Its settings override the list's.
  std::string list;  ///< A JSON file of more cases.
};

struct RunOptions {
  Spec spec;  ///< With no layouts.
  std::vector<std::string> arrays;
  std::vector<Named<double>> scalars;
  std::vector<Named<std::int64_t>> sizes;
};

Workload load_cases(const CaseOptions& options);

std::vector<Answer> compute(const RunOptions& options, const Placement& placement);

}  // namespace kiln::cli::element
