#pragma once

#include <cstdint>

#include "kiln/cholesky.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln::cholesky {

/// A Cholesky step as generators see it.
///
/// Its operands are the batches A, L, B and X, the status and the orders, each only if the step has
/// it.
struct Task {
  using Step = Cholesky::Step;

  DType dtype = DType::f64;
  Step step = Step::factor;
  std::int32_t order = 0;
  std::int32_t right_hand_sides = 0;  ///< 0 if nothing is solved.
  double min_pivot = 0;               ///< Exact in `dtype`; 0 for no clamp.
  std::int32_t batch_axes = 0;        ///< As in `Cholesky`.
  bool ragged = false;

  bool factors() const { return step == Step::factor || step == Step::factor_solve; }
  bool has_status() const { return factors() || ragged; }
  bool solves() const { return step != Step::factor; }
  bool solves_lower() const { return solves() && step != Step::solve_upper; }
  bool solves_upper() const { return solves() && step != Step::solve_lower; }
  int element_bytes() const { return static_cast<int>(size_of(dtype)); }

  /// The least traffic for one matrix: the triangles, B, X and the status.
  std::int64_t bytes_per_matrix() const;
};

void fields(auto& io, Task& t) {
  io(t.dtype, t.step, t.order, t.right_hand_sides, t.min_pivot, t.batch_axes, t.ragged);
}

Problem to_problem(const Task& task);
/// Refuses a problem of another operation.
Task to_task(const Problem& problem);

/// What a config's conditions can ask about.
Parameters features(const Task& task, std::int64_t batch);

}  // namespace kiln::cholesky
