#include "ops/reduce/formula.hpp"

#include <limits>
#include <vector>

#include "codegen/expression.hpp"
#include "fail.hpp"
#include "ops/record.hpp"

namespace kiln::reduce {
namespace {

using Values = std::span<const Value>;

Value itself(Values x, Values /*scalars*/) { return x[0]; }
Value magnitude(Values x, Values /*scalars*/) { return abs(x[0]); }
Value product(Values x, Values /*scalars*/) { return x.front() * x.back(); }

Value scaled_error_squared(Values x, Values tolerances) {
  const Value scaled = x[0] / fma(tolerances[1], abs(x[1]), tolerances[0]);
  return scaled * scaled;
}

Formula named(Reduction op) {
  using enum Formula::Combine;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (op) {
    case Reduction::sum:
      return {.term = itself};
    case Reduction::min:
      return {.term = itself, .combine = min, .identity = infinity};
    case Reduction::max:
      return {.term = itself, .combine = max, .identity = -infinity};
    case Reduction::max_abs:
      return {.term = magnitude, .combine = max};
    case Reduction::sum_squares:
    case Reduction::dot:
      return {.term = product};
    case Reduction::error_norm:
      return {.term = scaled_error_squared};
  }
  refuse("it does not know reduction number {}", static_cast<int>(op));
}

/// What `outer`, a term of one input, makes of the user's.
Formula::Term composed(const Formula::Term& outer, const codegen::Expression& inner) {
  return [=](Values elements, Values scalars) {
    std::vector<Value> arguments(elements.begin(), elements.end());
    arguments.insert(arguments.end(), scalars.begin(), scalars.end());
    const Value term = inner(arguments);
    return outer({&term, 1}, {});
  };
}

}  // namespace

Problem to_problem(const Description& description) { return {"reduce", wire::encode(description)}; }

Value Formula::combined(const Value& a, const Value& b) const {
  if (combine == Combine::sum) return a + b;
  return combine == Combine::min ? min_nan(a, b) : max_nan(a, b);
}

Value Formula::folded(std::vector<Value> values) const {
  for (std::size_t half = values.size() / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) values[i] = combined(values[i], values[i + half]);
  }
  return values.front();
}

Formula Formula::of_partials() const {
  return {.dtype = result_dtype(), .term = itself, .combine = combine, .identity = identity};
}

Formula formula_of(const Problem& problem, bool is_strided) {
  const auto description = record_of<Description>(problem, "reduce");
  if (description.layout.is_strided != is_strided)
    refuse("it takes only inputs that {} the rows of a matrix", is_strided ? "are not" : "are");
  Formula formula = named(description.op);
  formula.dtype = description.dtype;
  formula.all = description.all;
  formula.expected = description.expected;
  formula.layout = description.layout;
  formula.inputs = input_count(description.op);
  formula.scalars = scalar_count(description.op);
  if (!description.expression.empty()) {
    formula.inputs = description.inputs;
    formula.scalars = description.scalars;
    formula.term = composed(formula.term, codegen::Expression(description.expression));
    formula.term_takes_vectors = false;
  }
  return formula;
}

}  // namespace kiln::reduce
