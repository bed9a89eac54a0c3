#pragma once

#include <vector>

#include "ops/reduce/reference.hpp"
#include "tuning/planner.hpp"

namespace kiln {

/// Random inputs for a reduction. The host knows their values without a copy, since they repeat a
/// pattern, and checks the results of a few windows of rows: the first, the last and two between.
class ReduceScratch final : public Scratch {
 public:
  /// Rows are as close as `alignment` lets them be and, if that is below 16, aligned to no more.
  ReduceScratch(const Device& device, const Reduce& reduce, std::int64_t alignment);

  const std::vector<std::vector<Matrix>>& sets() const override { return sets_; }
  std::span<const double> scalars() const override { return scalars_; }
  double check(const Launch& launch) override;

 private:
  struct Window {
    Matrix results;
    std::vector<reduce::Reference> references;
  };

  reduce::Reference reference(std::int64_t first_row, std::int64_t rows) const;

  Stream stream_;
  Reduce reduce_;
  std::int64_t ld_;
  std::vector<double> scalars_;
  /// What the first input repeats or, once the inputs are filled, what a user's term does.
  std::vector<double> pattern_;
  std::vector<std::vector<Matrix>> sets_;
  std::vector<Window> windows_;
};

}  // namespace kiln
