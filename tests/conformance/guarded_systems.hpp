#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::test {

/// `A * X = B` on the host, densely packed, with numbers that are exact in the step's type.
struct LinearSystem {
  /// With eigenvalues that are spread evenly, on a log scale, from `1 / condition` to 1.
  static LinearSystem random(const Cholesky& cholesky, double condition, unsigned seed);
  /// For a ragged step: one of `order`, which may be out of range, with zeros around it.
  static LinearSystem of_order(const Cholesky& cholesky, int order, double condition);

  std::vector<double> a;
  std::vector<double> b;
  double condition = 1;
  int status = 0;  ///< What a factorisation must report.
  std::optional<int> order{};
};

/// Sound ones, between those whose first, middle or last pivot is negative, zero, NaN or overflows.
std::vector<LinearSystem> failing_systems(const Cholesky& cholesky);
/// Of orders from 0 to the step's, and of some that are out of range.
std::vector<LinearSystem> ragged_systems(const Cholesky& cholesky);

/// How batches lie in their buffers.
enum class Packing {
  dense,
  padded,        ///< One element off, with gaps after each row and each matrix.
  side_by_side,  ///< The batch's rows are interleaved.
  in_place,      ///< Padded, with L over A and X over B.
};

/// A batch that repeats some systems, with LAPACK's results for them.
///
/// All that must not be read holds NaN: the upper triangles, the padding and the surroundings. All
/// that must not be written is checked to be as it was.
class GuardedSystems {
 public:
  GuardedSystems(const Device& device, const Cholesky& cholesky, std::vector<LinearSystem> systems,
                 std::int64_t count, Packing packing);

  const Stream& stream() const { return stream_; }
  Launch bind(const CholeskyPlan& plan) const;
  Launch rebind(const Launch& launch) const;

  void reset() const;
  /// Whether the results keep the numerical contract, and nothing else has changed.
  testing::AssertionResult holds_result() const;
  /// Both of those, with one launch between.
  testing::AssertionResult check(const CholeskyPlan& plan) const;

 private:
  using Values = std::vector<double>;

  struct Operand {
    Matrix storage;
    MatrixBatch batch;
    bool triangular;
    Values initial;
  };

  /// The rows that a matrix of the batch uses.
  std::int64_t rows_of(std::int64_t matrix) const;
  /// Calls `visit(matrix, index in it when packed, index in the storage)` for each element in use.
  void for_each_element(const Operand& operand, const auto& visit) const;
  Operand make_operand(const Device& device, bool triangular, const std::vector<Values>& contents,
                       Packing packing) const;
  /// Each matrix, densely packed. Notes a fault if anything else differs from what it was.
  std::vector<Values> collect(const Operand& operand, bool written, std::string& fault) const;
  std::string judge(std::size_t system, const Values& l, const Values& x) const;

  Cholesky cholesky_;
  std::vector<LinearSystem> systems_;
  std::int64_t count_;
  bool in_place_;
  Stream stream_;
  Matrix status_storage_;
  Matrix orders_;
  std::vector<Values> solutions_;
  std::vector<Operand> operands_;  ///< A, L, B and X, whether or not the step has them.
};

}  // namespace kiln::test
