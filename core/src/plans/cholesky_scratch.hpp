#pragma once

#include <vector>

#include "plans/cholesky_operands.hpp"
#include "tuning/planner.hpp"

namespace kiln {

/// Densely packed operands for a Cholesky step, which works out of place so that its inputs stay
/// valid. They repeat a few random matrices. The first, the last and two between are checked.
class CholeskyScratch final : public Scratch {
 public:
  CholeskyScratch(const Device& device, const cholesky::Task& task, std::int64_t count);

  /// The device memory that one matrix's operands take, without its status.
  static std::int64_t bytes_per_matrix(const cholesky::Task& task);

  const std::vector<CholeskyOperands>& operands() const { return operands_; }
  const std::vector<std::vector<Matrix>>& sets() const override { return sets_; }
  std::span<const double> scalars() const override { return scalars_; }
  double check(const Launch& launch) override;

 private:
  cholesky::Task task_;
  Stream stream_;
  std::vector<CholeskyOperands> operands_;
  std::vector<std::vector<Matrix>> sets_;
  std::vector<double> scalars_;
};

}  // namespace kiln
