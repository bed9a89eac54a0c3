#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/operation.hpp"

namespace kiln::cli::cholesky {

inline Kind<DType> dtype_kind() { return dtype_among({DType::f64, DType::f32}); }
inline Kind<std::int64_t> order_kind() { return whole_number(1, Cholesky::max_order); }
inline Kind<std::int64_t> batch_kind() { return whole_number(1, Cholesky::max_batch); }
inline Kind<std::int64_t> nrhs_kind() { return whole_number(0, Cholesky::max_right_hand_sides); }

/// What `--solve` calls a step that has right-hand sides.
const char* solve_name(Cholesky::Step step);

inline Kind<Cholesky::Step> solve_kind() {
  using enum Cholesky::Step;
  return one_of({factor_solve, solve, solve_lower, solve_upper}, solve_name);
}

/// A case for every combination of these. An empty list stands for the default.
struct Spec {
  std::vector<std::int64_t> orders;
  std::vector<std::int64_t> batches;
  std::vector<std::int64_t> right_hand_sides;  ///< 0 for the factor alone.
  std::vector<Cholesky::Step> solves;
  std::vector<DType> dtypes;
};

struct CaseOptions {
  Spec given;        ///< Its settings override the list's.
  std::string list;  ///< A JSON file of cases.
};

struct RunOptions {
  std::string a;
  std::optional<std::string> b;
  DType dtype = DType::f64;
  std::optional<double> min_pivot;
};

Workload load_cases(const CaseOptions& options, Purpose purpose);

Answer compute(const RunOptions& options, const Placement& placement);

}  // namespace kiln::cli::cholesky
