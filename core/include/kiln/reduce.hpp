/// @file
/// Sums, extremes and norms, along any axes.
///
/// Each element is read once. Of no elements the result is 0, except that `bind` throws for `min`
/// and `max`. With no rows there are no results, and the launch does nothing. The tuning store
/// keeps a choice for each reduction, term, type, layout and alignment, with both sizes rounded up
/// to a power of two.
///
/// # Accuracy
///
/// - For finite inputs, a sum of n terms t has
///   `|error| <= (min(n, 100) + 10) * eps * sum(|t|) + n * tiny`. eps is the result type's machine
///   epsilon and tiny its least normal number. The bound stops growing because runs of at most
///   about 64 additions are combined pairwise. For a `Term`, it applies to the terms as computed.
/// - `sum(|t|)` must not overflow, and the error norm's denominators must be normal numbers, as
///   they are if atol is.
/// - `min`, `max` and `max_abs` are exact. Of 0 and -0 they may give either.
/// - A NaN reaches its row's result in every reduction, and no other row's.
/// - Padding is never read, and nothing but the results is written.
/// - There are no atomics, and a bound launch gives the same bits on every run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kiln/buffer.hpp"
#include "kiln/plan.hpp"
#include "kiln/stream.hpp"

namespace kiln {

namespace detail {
struct TermState;
}  // namespace detail
namespace element {
class Function;
}  // namespace element

enum class Reduction {
  sum,
  min,
  max,
  max_abs,
  sum_squares,
  dot,         ///< `sum(x * y)`.
  error_norm,  ///< `sum((e / (atol + rtol * |u|))^2)`, of the inputs e and u.
};

constexpr std::string_view name_of(Reduction op) {
  return std::array{"sum", "min", "max", "max-abs", "sum-squares", "dot", "error-norm"}.at(
      static_cast<std::size_t>(op));
}
constexpr int input_count(Reduction op) {
  return op == Reduction::dot || op == Reduction::error_norm ? 2 : 1;
}

/// An element-wise expression of the user's own, from `builder::make_term` or `term_of`.
///
/// It goes with the reductions `sum`, `min`, `max`, `max_abs` and `sum_squares`. Tuning and
/// `measure` run it on inputs and scalars from 1/4 to 1, and check against terms that a plain
/// kernel computed. A term that is NaN on such inputs can still be tuned, but the check then proves
/// less.
class Term : public detail::Handle<const detail::TermState> {
 public:
  using Handle::Handle;
};

/// The term of a traced function of single values, for a `Reduce` of `dtype`. Its arrays are the
/// inputs, and its scalars come at `bind`.
KILN_API Term term_of(const element::Function& function, DType dtype);

/// What a reduction's kernels have compiled in of where its views lie. The rest comes at bind.
///
/// kiln first merges the axes that it can. If that leaves rows of adjacent entries, the reduction
/// has the kernels and tuning records of a matrix. Anything else, such as a sum down columns, goes
/// to the family `reduce-strided`.
struct ReduceLayout {
  /// The limit on a strided layout's results, and on the terms of each.
  static constexpr std::int64_t max_count = 2'147'483'647;

  /// If not, the axes merge into the rows and columns of a `Matrix`, and the rest is not used.
  bool is_strided = false;
  /// How many there are, once those that can are merged.
  std::int32_t kept_axes = 0;
  std::int32_t reduced_axes = 0;
  bool kept_is_fastest = false;  ///< In memory. It affects only speed.
};

/// A reduction of each row of a matrix to one value, of all its elements, or along a view's axes.
struct KILN_API Reduce {
  Reduction op = Reduction::sum;
  DType dtype = DType::f64;  ///< Of the inputs: f64, f32, f16 or bf16.
  bool all = false;          ///< One value for the whole matrix, and not one for each row.
  /// The shape to choose for; 0 for a size that fills the device. If both are 0, a plan expects
  /// 4,096 columns, or one long row for `all`. It serves any shape: see `ReducePlan::bind`.
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// What `op` reduces, in place of the elements of its one input. It has inputs of its own.
  std::optional<Term> term{};
  /// With one, the plan takes views and not matrices.
  std::optional<ReduceLayout> layout{};

  /// Sets the shape, `all` and `layout` for these views, and returns their alignment, for
  /// `PlanOptions`. The result has the inputs' shape, but a length of 1 along the reduced axes.
  std::size_t expect(std::span<const View> inputs, const View& result);
  std::size_t expect(const View& x, const View& result) { return expect({&x, 1}, result); }

  /// The type of the arithmetic and of the result.
  DType result_dtype() const { return dtype == DType::f64 ? DType::f64 : DType::f32; }
};

/// Of `Reduction::error_norm`. Both are finite and not negative, and one is positive.
struct Tolerances {
  double atol = 0;
  double rtol = 0;
};

/// A reduction's compiled kernels, for any shape, leading dimension and alignment.
class KILN_API ReducePlan : public detail::Plan {
 public:
  using Plan::Plan;

  /// Checks the operands and prepares the launch. The inputs have one shape.
  /// `result` is one row or one column, with an element for each of their rows, or with one for
  /// `all`. The error norm's scalars are atol and rtol, and a term's are its own.
  ///
  /// The result may not share an element with an input. The launch's `rebind` takes the inputs and
  /// then the result, and keeps the scalars.
  ///
  /// For a shape far from the plan's, the first `bind` compiles kernels that suit it, and the plan
  /// keeps them. A plan with a pinned variant always uses that, and never compiles here.
  Launch bind(std::span<const Matrix> inputs, const Matrix& result,
              std::span<const double> scalars = {}) const;
  Launch bind(const Matrix& x, const Matrix& result) const {
    return bind(std::span(&x, 1), result);
  }
  Launch bind(const Matrix& x, const Matrix& y, const Matrix& result) const {
    return bind(std::array{x, y}, result);
  }
  Launch bind(const Matrix& e, const Matrix& u, const Matrix& result, Tolerances tolerances) const {
    return bind(std::array{e, u}, result, std::array{tolerances.atol, tolerances.rtol});
  }
  /// For a plan with a layout. It takes any strided views that lie as those of `expect` did.
  Launch bind(std::span<const View> inputs, const View& result,
              std::span<const double> scalars = {}) const;
  Launch bind(const View& x, const View& result) const { return bind(std::span(&x, 1), result); }
};

}  // namespace kiln
