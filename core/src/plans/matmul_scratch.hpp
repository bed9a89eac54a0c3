#pragma once

#include <vector>

#include "ops/matmul/reference.hpp"
#include "tuning/planner.hpp"

namespace kiln {

/// Random operands for a product. The host knows their values without a copy, since they repeat a
/// pattern, and checks a result in a few windows of columns: the first, the last and two between.
class MatmulScratch final : public Scratch {
 public:
  /// Rows are aligned to `alignment` bytes and, if that is below 128, to no more.
  MatmulScratch(const Device& device, const matmul::Product& product, std::int64_t columns,
                std::int64_t alignment);

  const std::vector<std::vector<Matrix>>& sets() const override { return sets_; }
  double check(const Launch& launch) override;

 private:
  struct Window {
    Matrix c;
    std::vector<double> initial;
    matmul::Reference reference;
  };

  Stream stream_;
  std::vector<std::vector<Matrix>> sets_;
  std::vector<Window> windows_;
};

}  // namespace kiln
