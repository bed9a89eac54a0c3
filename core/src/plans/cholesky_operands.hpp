#pragma once

#include <optional>
#include <vector>

#include "kiln/device.hpp"
#include "ops/cholesky/task.hpp"

namespace kiln {

/// The operands of a Cholesky step.
struct CholeskyOperands {
  std::vector<MatrixBatch> batches;  ///< Those of A, L, B and X that the step has.
  std::optional<Matrix> status;

  /// Rejects a list that is not of the kinds that the step takes.
  static CholeskyOperands from(const cholesky::Task& task, KernelArguments arguments);

  std::int64_t count() const { return batches.front().count(); }
  void check(const Device& device, const cholesky::Task& task) const;

  /// As a generator takes them.
  std::vector<Matrix> arrays() const;
  std::vector<double> scalars() const;
};

void check_batch_size(std::int64_t count);

}  // namespace kiln
