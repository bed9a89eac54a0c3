#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/operation.hpp"

namespace kiln::cli::reduce {

inline Kind<DType> dtype_kind() {
  return dtype_among({DType::f64, DType::f32, DType::f16, DType::bf16});
}

inline Kind<Reduction> op_kind() {
  using enum Reduction;
  return one_of({sum, min, max, max_abs, sum_squares, dot, error_norm},
                [](Reduction op) { return name_of(op); });
}

inline Kind<std::int64_t> size_kind() { return whole_number(1, std::int64_t{1} << 40); }

/// A case for every combination of these. An empty list stands for the default.
struct Spec {
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  std::vector<Reduction> ops;
  std::vector<DType> dtypes;
  bool all = false;
};

struct CaseOptions {
  Spec given;        ///< Its settings override the list's.
  std::string list;  ///< A JSON file of cases.
};

struct RunOptions {
  std::vector<std::string> files;
  Reduce reduce;
  std::optional<double> atol;
  std::optional<double> rtol;
};

Workload load_cases(const CaseOptions& options, Purpose purpose);

Answer compute(const RunOptions& options, const Placement& placement);

}  // namespace kiln::cli::reduce
