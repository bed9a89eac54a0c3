/// @file
/// Products of a small constant operator with very wide matrices.
///
/// # Accuracy
///
/// - For finite inputs, each entry has
///   `|error| <= (r + 3) * (eps * (|alpha||A||B| + |beta||C|) + tiny)`. r is the row's number of
///   non-zeros, eps the type's machine epsilon and tiny its least normal number. f32 never uses
///   TF32.
/// - The sums must not overflow. alpha is normally folded into A. If it comes at bind, or would
///   take an entry out of the normal range, it is applied last, and `|A||B|` must not overflow
///   either.
/// - With `beta == 0`, C's old contents do not affect the result. With `alpha == 0`, B does not.
/// - Padding beyond n is never written. Neither it nor a row of B that A does not use affects a
///   result.
/// - An Inf or NaN in B reaches every entry that depends on it, and spreads only within its column
///   of C.
/// - A bound launch gives the same bits on every run.
/// - A product of `Matmul::krons` has an element kernel's accuracy instead. A plain operator is
///   never factorised.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kiln/buffer.hpp"
#include "kiln/kron.hpp"
#include "kiln/operator.hpp"
#include "kiln/plan.hpp"
#include "kiln/stream.hpp"

namespace kiln {

/// What a product's kernels have compiled in of where B and C lie. The rest comes at bind.
///
/// A is applied along a view's last axis, and each place along its other axes is a column.
///
/// `interleaved` and `packed` are fast. `padded`, as in `U[:, 2, :]`, moves one value at a time,
/// and with `strided` each thread may touch another cache line. Strides may be negative, and those
/// of B may be zero. Axes whose strides allow it are merged, so a contiguous array of (elements,
/// components, nodes) is simply `packed`. A batch is still one kernel.
struct ProductLayout {
  enum class Kind : std::uint8_t {
    interleaved,  ///< Neighbouring columns lie side by side, as in a `Matrix`.
    packed,       ///< Whole columns follow each other, as in an array of (elements, nodes).
    padded,       ///< A column's entries lie side by side, and the columns anywhere.
    strided,      ///< Any strides.
  };

  Kind b = Kind::interleaved;  ///< Of every term.
  Kind c = Kind::interleaved;
  /// How many more axes than one the columns run through, once those that can are merged.
  std::int32_t batch_axes = 0;

  friend bool operator==(const ProductLayout&, const ProductLayout&) = default;
};

constexpr std::string_view name_of(ProductLayout::Kind kind) {
  return std::array{"interleaved", "packed", "padded", "strided"}.at(
      static_cast<std::size_t>(kind));
}

/// `C = alpha * (a[0]*B0 + a[1]*B1 + ...) + beta * C`, in one pass.
///
/// The operators are compiled into the kernel, and so by default are alpha and beta, which must be
/// finite.
struct KILN_API Matmul {
  static constexpr std::size_t max_terms = 8;
  static constexpr std::int64_t max_columns = 2'147'483'647;

  /// The factors that `bind` takes, in place of the members below, so that no value recompiles.
  ///
  /// `Launch::rebind` takes new ones after the operands. A beta of 0 reads no C.
  enum class Scalars : std::uint8_t { none, alpha, alpha_and_beta };

  std::vector<Operator> a;
  DType dtype = DType::f64;
  double alpha = 1;
  double beta = 0;
  /// The n to choose for; 0 for one that fills the device. The plan serves any n.
  std::int64_t columns = 0;
  ProductLayout layout{};
  Scalars scalars = Scalars::none;
  /// In place of `a`: operators that are applied factor by factor, by an element kernel.
  ///
  /// Only the factors are limited to `Operator::max_size`, and the product has the limits and the
  /// variants of an element function. A beta that comes at bind always loads C, though at 0 it
  /// ignores the values. With batch axes, the kernel runs once for each matrix.
  std::vector<Kron> krons{};

  /// Sets `columns` for these views, and `layout` to the fastest that takes them. Returns their
  /// alignment, for `PlanOptions`.
  std::size_t expect(std::span<const View> b, const View& c);
  std::size_t expect(const View& b, const View& c) { return expect(std::span(&b, 1), c); }
};

/// A product's compiled kernels, for any n, alignment and strides of its layout.
class KILN_API MatmulPlan : public detail::Plan {
 public:
  using Plan::Plan;
  /// As many as `Matmul::scalars` names: alpha, and then beta.
  using Scalars = std::span<const double>;

  /// Checks the operands and prepares the launch. Compiles nothing.
  ///
  /// B and C may interleave in one array, but may not share an entry.
  Launch bind(std::span<const Matrix> b, const Matrix& c, Scalars scalars = {}) const;
  Launch bind(const Matrix& b, const Matrix& c, Scalars scalars = {}) const {
    return bind(std::span(&b, 1), c, scalars);
  }
  /// The same for strided views, of (..., k) and (..., m).
  Launch bind(std::span<const View> b, const View& c, Scalars scalars = {}) const;
  Launch bind(const View& b, const View& c, Scalars scalars = {}) const {
    return bind(std::span(&b, 1), c, scalars);
  }
};

}  // namespace kiln
