/// @file
/// Cholesky factors of many small matrices, and solves with them.
///
/// The order, the step, the number of right-hand sides and `min_pivot` are compiled into a kernel.
/// The steps are LAPACK's `potrf`, `potrs`, `posv` and `trsm`. The tuning store keeps a choice for
/// each step, order and type, with the batch and the right-hand sides rounded up to powers of two.
///
/// # Operands
///
/// - A column-major caller passes its upper triangle, and gets `L^T` there.
/// - Operands may interleave, as in `[A | B]`. Matrices that are written must not share an element.
///   Those that are only read may overlap: with a stride of 0, one L serves the whole batch.
/// - Views may have up to 6 batch axes, in any strides. If those do not merge into one, the kernel
///   counts through them, and it is still one launch.
/// - The solves with a given L do not check it.
///
/// # An order for each matrix
///
/// A `ragged` step takes `orders`, one row of i32, as its last operand. Matrix i is then the first
/// `orders[i]` rows and columns of its place in A and L, and the first `orders[i]` rows in B and X.
/// Nothing beyond those is read or written. An order may be from 0 to the plan's. Any other makes
/// that matrix's status -1, and nothing of it is accessed, so the solves take a status too.
///
/// # Accuracy
///
/// With n the order, eps the type's machine epsilon and Frobenius norms, and barring overflow and
/// underflow:
///
/// - `||A - L*L^T|| <= 4*n*eps * ||A||`.
/// - Each column of X has `||b - L*L^T*x|| <= 4*n*eps * ||L||^2 * ||x||`. For one triangle the
///   bound is `||b - L*x|| <= 4*n*eps * ||L|| * ||x||`.
/// - A matrix gives the same bits on every run of a plan, wherever it lies in the batch. Variants
///   round differently from each other and from LAPACK, so they can disagree on a pivot that is
///   within rounding of 0.
///
/// The tests check L against the first bound and X against LAPACK, with condition numbers up to 1e4
/// in f32 and 1e10 in f64.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kiln/buffer.hpp"
#include "kiln/plan.hpp"
#include "kiln/stream.hpp"

namespace kiln {

/// For each matrix of a batch, the factor L of a symmetric positive definite `A = L * L^T`, or a
/// solve with L, or both. A and L are `order` x `order`; B and X are `order` x `right_hand_sides`.
struct KILN_API Cholesky {
  static constexpr std::int64_t max_order = 512;
  static constexpr std::int64_t max_right_hand_sides = 65'536;
  static constexpr std::int64_t max_batch = 2'147'483'647;

  enum class Step {
    factor,        ///< From A to L.
    solve,         ///< From L and B to the X of `L * L^T * X = B`.
    factor_solve,  ///< Both, in one kernel.
    solve_lower,   ///< From L and B to the X of `L * X = B`.
    solve_upper,   ///< From L and B to the X of `L^T * X = B`.
  };

  std::int64_t order = 0;
  DType dtype = DType::f64;
  Step step = Step::factor;
  std::int64_t right_hand_sides = 1;  ///< `Step::factor` ignores it.
  /// Raises a smaller pivot to this positive value, before its square root is taken. Then only NaN
  /// and overflow fail.
  std::optional<double> min_pivot{};
  /// The number of matrices to choose for; 0 for one that fills the device. The plan serves any.
  std::int64_t batch = 0;
  /// For views whose batch axes do not merge into that of a `MatrixBatch`, how many are left.
  std::int32_t batch_axes = 0;
  /// Whether each matrix has its own order, up to `order`.
  bool ragged = false;

  /// Sets the order, the right-hand sides and the last three for these views of the step.
  void expect(std::span<const View> operands);
};

KILN_API std::string_view name_of(Cholesky::Step step);

/// The compiled kernels of a Cholesky step, for any batch, strides and alignment.
///
/// Of A and L only the lower triangle, with the diagonal, is read or written, and no padding is.
/// To work in place, pass the same view as A and L, or as B and X. No other operand may overlap one
/// that is written.
///
/// `status` is one row of i32, with an element for each matrix. As in LAPACK it becomes 0, or the
/// position, from 1, of the first pivot that is not positive or is NaN. That matrix's L from that
/// column on, and its X, then mean nothing. The other matrices are not affected.
///
/// `measure` works out of place, on a densely packed batch.
class KILN_API CholeskyPlan : public detail::Plan {
 public:
  using Plan::Plan;

  /// Checks the operands of `Step::factor` and prepares the launch. Compiles nothing.
  Launch bind(const MatrixBatch& a, const MatrixBatch& l, const Matrix& status) const;
  /// The same for `Step::solve`, `Step::solve_lower` and `Step::solve_upper`.
  Launch bind(const MatrixBatch& l, const MatrixBatch& b, const MatrixBatch& x) const;
  /// The same for `Step::factor_solve`.
  Launch bind(const MatrixBatch& a, const MatrixBatch& l, const MatrixBatch& b,
              const MatrixBatch& x, const Matrix& status) const;
  /// The same three for a `ragged` step.
  Launch bind(const MatrixBatch& a, const MatrixBatch& l, const Matrix& status,
              const Matrix& orders) const;
  Launch bind(const MatrixBatch& l, const MatrixBatch& b, const MatrixBatch& x,
              const Matrix& status, const Matrix& orders) const;
  Launch bind(const MatrixBatch& a, const MatrixBatch& l, const MatrixBatch& b,
              const MatrixBatch& x, const Matrix& status, const Matrix& orders) const;
  /// The same operands of any step, as views of (batch axes..., rows, columns) whose matrices are
  /// row-major. The status and the orders have the batch axes alone. A matrix that has none serves
  /// the whole batch, if it is only read.
  Launch bind(std::span<const View> operands) const { return bind_views(operands); }
};

}  // namespace kiln
