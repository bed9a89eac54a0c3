// A reduction as generators see it: a term at each place in the inputs, and how terms combine.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "codegen/builder.hpp"
#include "kiln/reduce.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln {
void fields(auto& io, ReduceLayout& l) {
  io(l.is_strided, l.kept_axes, l.reduced_axes, l.kept_is_fastest);
}
}  // namespace kiln

namespace kiln::reduce {

using codegen::Value;

/// What is known of the rows when a kernel is generated. It affects only speed.
struct Expectation {
  static constexpr std::int64_t long_row_bytes = 16 * 1024;

  std::int64_t columns = 1;  ///< Rounded up to a power of two.
  bool long_rows = false;
  std::int64_t results = 1;  ///< Rounded up too. Only a strided layout has it.
};
void fields(auto& io, Expectation& e) { io(e.columns, e.long_rows, e.results); }

/// A problem's record.
struct Description {
  Reduction op = Reduction::sum;
  DType dtype = DType::f64;
  bool all = false;
  Expectation expected{};
  /// A user's term, as a `codegen::Expression` of so many inputs and scalars; or empty.
  Bytes expression{};
  std::int32_t inputs = 0;
  std::int32_t scalars = 0;
  ReduceLayout layout{};
};
void fields(auto& io, Description& d) {
  io(d.op, d.dtype, d.all, d.expected, d.expression, d.inputs, d.scalars, d.layout);
}

Problem to_problem(const Description& description);

constexpr int scalar_count(Reduction op) { return op == Reduction::error_norm ? 2 : 0; }

struct Formula {
  /// It takes an element of each input, and the scalars, all in the result's type.
  using Term =
      std::function<Value(std::span<const Value> elements, std::span<const Value> scalars)>;
  enum class Combine { sum, min, max };

  DType dtype = DType::f64;  ///< Of the inputs.
  bool all = false;
  Expectation expected{};
  ReduceLayout layout{};
  int inputs = 1;
  int scalars = 0;
  Term term{};
  bool term_takes_vectors = true;  ///< A user's may branch, and so takes one lane at a time.
  Combine combine = Combine::sum;
  double identity = 0;  ///< The result of no terms.

  DType result_dtype() const { return Reduce{.dtype = dtype}.result_dtype(); }
  Value combined(const Value& a, const Value& b) const;
  /// Pairwise, of a power of two of values.
  Value folded(std::vector<Value> values) const;
  /// What turns each row of this formula's partial results into one.
  Formula of_partials() const;
};

/// Refuses a problem of another operation, or of the other kind of layout.
Formula formula_of(const Problem& problem, bool is_strided = false);

}  // namespace kiln::reduce
