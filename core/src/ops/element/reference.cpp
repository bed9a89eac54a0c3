#include "ops/element/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ops/element/arithmetic.hpp"

namespace kiln::element {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// The limits of the type in which a kernel computes.
struct Precision {
  template <class Real>
  static Precision of() {
    using Limits = std::numeric_limits<Real>;
    return {Limits::epsilon(), Limits::min(), Limits::max()};
  }

  /// The error of some roundings of numbers up to this size, which may underflow or overflow.
  double rounding(double size, double count) const {
    return size <= largest ? count * (eps * size + smallest) : unbounded;
  }

  /// The error with which a kernel holds a given number.
  double holding(double value) const {
    if (value == 0 || !std::isfinite(value)) return 0;
    int exponent = 0;
    const double digits = std::frexp(value, &exponent) * 2 / eps;
    const double size = std::abs(value);
    return digits == std::rint(digits) && size >= smallest && size <= largest ? 0
                                                                              : rounding(size, 1);
  }

  double eps;
  double smallest;
  double largest;
};

Precision precision_of(DType dtype) {
  return dtype == DType::f64 ? Precision::of<double>() : Precision::of<float>();
}

/// A value, and the most by which a kernel's differs.
struct Ball {
  double value = 0;
  double bound = 0;

  /// The lowest or highest value. It is rounded outwards, since a bound may be under one ulp.
  double end(double side) const {
    return bound == 0 ? value : std::nextafter(value + side * bound, side * unbounded);
  }
  bool may_be_either_sign() const { return bound > 0 && std::abs(value) <= bound; }
  /// Such as a condition. Sums and products of these are exact in any type.
  bool is_small_whole() const {
    return bound == 0 && std::abs(value) <= 4096 && value == std::rint(value);
  }
};

/// The most that a function moves within its operands' bounds, if it is monotonic in each.
double spread(Op op, Ball x, Ball y) {
  const double value = compute(op, x.value, y.value, 0);
  double most = 0;
  for (const double x_side : {-1, 1}) {
    for (const double y_side : {-1, 1}) {
      const double moved = compute(op, x.end(x_side), y.end(y_side), 0);
      if (std::isnan(moved)) return unbounded;
      if (moved != value) most = std::max(most, std::abs(moved - value));
    }
  }
  return most;
}

/// The bound of `value`, which is `op` of x and y, whose bounds are finite.
double pointwise_bound(Op op, Ball x, Ball y, double value, const Precision& precision) {
  // OpenCL's limits are the loosest: 3 ulp for a quotient or a root, and up to 16 for the rest.
  const double quotient = precision.rounding(std::abs(value), 4);
  const double elementary = precision.rounding(std::abs(value), 16);
  const bool whole = x.is_small_whole() && y.is_small_whole();

  switch (op) {
    case Op::add:
    case Op::subtract:  // By the terms' sizes, since a kernel may fuse or reorder them.
      if (whole) return 0;
      return x.bound + y.bound + precision.rounding(std::abs(x.value) + std::abs(y.value), 1);
    case Op::multiply:
      if (whole) return 0;
      return x.bound * (std::abs(y.value) + y.bound) + y.bound * std::abs(x.value) +
             precision.rounding(std::abs(value), 1);
    case Op::divide:
      if (y.may_be_either_sign()) return unbounded;
      return (x.bound + std::abs(value) * y.bound) / (std::abs(y.value) - y.bound) + quotient;
    case Op::negative:
    case Op::absolute:
      return x.bound;
    case Op::copysign:
      return y.may_be_either_sign() ? unbounded : x.bound;
    case Op::minimum:
    case Op::maximum:
    case Op::fmin:
    case Op::fmax:
      return std::max(x.bound, y.bound);
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal:
      return Ball{x.value - y.value, x.bound + y.bound}.may_be_either_sign() ? unbounded : 0;
    case Op::sign:
    case Op::signbit:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::rint:
      return spread(op, x, y) == 0 ? 0 : unbounded;
    case Op::fmod: {
      const double bound = x.bound + std::abs(std::trunc(x.value / y.value)) * y.bound;
      const double to_jump = std::min(std::abs(value), std::abs(y.value) - std::abs(value));
      return bound + y.bound == 0 || bound + y.bound < to_jump ? bound : unbounded;
    }
    case Op::sqrt:
      return spread(op, x, y) + quotient;
    case Op::sin:
    case Op::cos:
      return x.bound + elementary;
    case Op::tan:
      if (x.bound >= std::abs(std::cos(x.value))) return unbounded;
      return spread(op, x, y) + elementary;
    case Op::power:
      if (x.may_be_either_sign() && y.end(-1) <= 0) return unbounded;
      return spread(op, x, y) + elementary;
    default:
      return spread(op, x, y) + elementary;
  }
}

Ball pointwise_ball(Op op, const std::array<Ball, 3>& operands, const Precision& precision) {
  const auto& [x, y, z] = operands;
  const double value = compute(op, x.value, y.value, z.value);
  if (op == Op::where)
    return {value, x.may_be_either_sign() ? unbounded : (x.value != 0 ? y : z).bound};
  if (x.bound == unbounded || y.bound == unbounded) return {value, unbounded};
  const double bound = pointwise_bound(op, x, y, value, precision);
  if (std::isnan(bound)) return {value, unbounded};
  return {value, bound};
}

Estimate product_estimate(const AxisProduct& product, const Estimate& field,
                          const Precision& precision) {
  const Constant* matrix = product.matrix;
  const int inner = product.inner;
  Estimate result{.values = compute(product, field.values)};
  result.bounds.resize(result.values.size());

  for (int line = 0; line < product.outer * inner; ++line) {
    const auto place = [&](int length, int k) {
      return (line / inner * length + k) * inner + line % inner;
    };
    // A structured matrix may have an entry where this one has none, so the whole line counts.
    double largest = 0;
    for (int column = 0; column < matrix->columns; ++column) {
      const int at = place(matrix->columns, column);
      const double size = std::abs(field.values[at]) + field.bounds[at];
      if (!(size <= largest)) largest = std::isnan(size) ? unbounded : size;
    }
    for (int row = 0; row < matrix->rows(); ++row) {
      double norm = 0;
      double size = 0;
      double inherited = 0;
      for (int k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; ++k) {
        const int at = place(matrix->columns, matrix->entry_columns[k]);
        const double weight = std::abs(matrix->entry_values[k]);
        norm += weight;
        size += weight * std::abs(field.values[at]);
        inherited += weight * field.bounds[at];
      }
      const int terms = matrix->row_starts[row + 1] - matrix->row_starts[row];
      result.bounds[place(matrix->rows(), row)] =
          largest == unbounded ? unbounded
                               : inherited + precision.rounding(size, terms + 1) +
                                     matrix_slack * precision.eps * norm * largest;
    }
  }
  return result;
}

class Evaluator {
 public:
  Evaluator(const Graph& graph, std::span<const std::vector<double>> arguments, DType dtype)
      : graph_(graph), arguments_(arguments), precision_(precision_of(dtype)) {
    for (const Node& node : graph.nodes) fields_.push_back(estimate(node));
  }

  /// A field of one point has that value everywhere.
  Ball at(int node, std::size_t point) const {
    const Estimate& field = fields_[node];
    if (field.values.size() == 1) point = 0;
    return {field.values[point], field.bounds[point]};
  }

 private:
  Estimate estimate(const Node& node) const {
    Estimate field;
    if (node.op == Op::apply || node.op == Op::pass) {
      field = fields_[node.operands[0]];
      for (const AxisProduct& product : products_of(graph_, node))
        field = product_estimate(product, field, precision_);
      return field;
    }
    const auto append = [&](Ball ball) {
      field.values.push_back(ball.value);
      field.bounds.push_back(ball.bound);
    };
    if (node.op == Op::gather) {
      for (const auto [from, point] : picked_points(graph_, node.operands, node.index))
        append(at(from, point));
    } else {
      for (int point = 0; point < node.points; ++point) append(ball_at(node, point));
    }
    return field;
  }

  Ball ball_at(const Node& node, int point) const {
    const auto given = [&](double value) { return Ball{value, precision_.holding(value)}; };
    if (node.op == Op::input) return given(arguments_[node.source][node.index[point]]);
    if (node.op == Op::scalar) return given(arguments_[node.source][0]);
    if (node.op == Op::constant) return given(node.values[point]);
    std::array<Ball, 3> operands{};
    for (std::size_t k = 0; k < node.operands.size(); ++k)
      operands[k] = at(node.operands[k], point);
    return pointwise_ball(node.op, operands, precision_);
  }

  const Graph& graph_;
  std::span<const std::vector<double>> arguments_;
  Precision precision_;
  std::vector<Estimate> fields_;
};

}  // namespace

double epsilon_of(DType dtype) { return precision_of(dtype).eps; }

std::vector<Estimate> evaluate(const Graph& graph, std::span<const std::vector<double>> arguments,
                               DType dtype) {
  const Evaluator evaluator(graph, arguments, dtype);
  std::vector<Estimate> results;
  for (const Port& port : graph.results) {
    const std::vector<double> zeros(entries_of(port.shape));
    results.push_back({zeros, zeros});
  }
  for (const Store& store : graph.stores) {
    for (std::size_t point = 0; point < store.index.size(); ++point) {
      auto [value, bound] = evaluator.at(store.node, point);
      if (std::isnan(value)) bound = unbounded;
      results[store.result].values[store.index[point]] = value;
      results[store.result].bounds[store.index[point]] = bound;
    }
  }
  return results;
}

}  // namespace kiln::element
