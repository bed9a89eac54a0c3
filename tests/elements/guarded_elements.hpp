#pragma once

#include <gtest/gtest.h>

#include <optional>

#include "kiln/kiln.hpp"

namespace kiln::test {

/// Layouts for a function: `ends` for its first array and its results, and `rest` for the others.
PerElement in_layouts(const element::Function& function, Layout ends, Layout rest = {},
                      DType dtype = DType::f64);

/// Random operands with NaN in every gap and around them, and the host's answer. A result that may
/// overwrite an argument does.
class GuardedElements {
 public:
  GuardedElements(const Device& device, const PerElement& work, std::int64_t elements);

  const std::vector<View>& views() const { return views_; }
  const std::vector<double>& scalars() const { return scalars_; }

  /// Runs the plan twice. The results must be right, all else untouched, and unless a result is
  /// atomic, the bits the same both times.
  testing::AssertionResult check(const PerElementPlan& plan) const;

 private:
  /// By element and entry, where an array lies in the memory; negative for nowhere.
  using Offsets = std::vector<std::vector<std::int64_t>>;

  struct Placed {
    Axes shape;
    Axes strides;
    std::int64_t origin;
    Layout layout;
    std::int64_t block_stride = 0;
    std::optional<Restriction> restriction{};
    Offsets offsets{};
  };

  Placed place(const element::Port& port, const Layout& layout);
  void expect(const PerElement& work, const std::vector<Placed>& arrays);
  View view_of(const Placed& array) const;
  std::vector<double> run(const Launch& launch) const;

  DType dtype_;
  std::int64_t elements_;
  bool is_repeatable_ = true;
  Stream stream_;
  std::vector<double> before_;
  std::vector<double> expected_;
  std::vector<double> bounds_;
  std::vector<double> scalars_;
  std::optional<Matrix> memory_;
  std::vector<View> views_;
};

}  // namespace kiln::test
