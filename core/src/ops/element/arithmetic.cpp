#include "ops/element/arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "fail.hpp"

namespace kiln::element {

double compute(Op op, double x, double y, double z) {
  // clang-format off
  switch (op) {
    case Op::add:        return x + y;
    case Op::subtract:   return x - y;
    case Op::multiply:   return x * y;
    case Op::divide:     return x / y;
    case Op::negative:   return -x;
    case Op::absolute:   return std::abs(x);
    case Op::sign:       return std::isnan(x) ? x : (x > 0) - (x < 0);
    case Op::copysign:   return std::copysign(x, y);
    case Op::minimum:    return x < y || std::isnan(x) ? x : y;
    case Op::maximum:    return x > y || std::isnan(x) ? x : y;
    case Op::fmin:       return std::fmin(x, y);
    case Op::fmax:       return std::fmax(x, y);
    case Op::less:       return x < y;
    case Op::less_equal: return x <= y;
    case Op::equal:      return x == y;
    case Op::not_equal:  return x != y;
    case Op::signbit:    return std::signbit(x);
    case Op::where:      return x != 0 ? y : z;
    case Op::floor:      return std::floor(x);
    case Op::ceil:       return std::ceil(x);
    case Op::trunc:      return std::trunc(x);
    case Op::rint:       return std::rint(x);
    case Op::fmod:       return std::fmod(x, y);
    case Op::sqrt:       return std::sqrt(x);
    case Op::cbrt:       return std::cbrt(x);
    case Op::hypot:      return std::hypot(x, y);
    case Op::power:      return std::pow(x, y);
    case Op::exp:        return std::exp(x);
    case Op::exp2:       return std::exp2(x);
    case Op::expm1:      return std::expm1(x);
    case Op::log:        return std::log(x);
    case Op::log2:       return std::log2(x);
    case Op::log10:      return std::log10(x);
    case Op::log1p:      return std::log1p(x);
    case Op::sin:        return std::sin(x);
    case Op::cos:        return std::cos(x);
    case Op::tan:        return std::tan(x);
    case Op::arcsin:     return std::asin(x);
    case Op::arccos:     return std::acos(x);
    case Op::arctan:     return std::atan(x);
    case Op::arctan2:    return std::atan2(x, y);
    case Op::sinh:       return std::sinh(x);
    case Op::cosh:       return std::cosh(x);
    case Op::tanh:       return std::tanh(x);
    case Op::arcsinh:    return std::asinh(x);
    case Op::arccosh:    return std::acosh(x);
    case Op::arctanh:    return std::atanh(x);
    default:             fail(Status::failed, "{} is not point-wise", name_of(op));
  }
  // clang-format on
}

std::vector<NodePoint> picked_points(const Graph& graph, std::span<const std::int32_t> operands,
                                     std::span<const std::int32_t> index) {
  std::vector<std::int64_t> starts{0};
  for (const int operand : operands) starts.push_back(starts.back() + graph.nodes[operand].points);
  std::vector<NodePoint> picked;
  picked.reserve(index.size());
  for (const int place : index) {
    const auto k = std::ranges::upper_bound(starts, place) - starts.begin() - 1;
    picked.push_back({operands[k], static_cast<int>(place - starts[k])});
  }
  return picked;
}

std::map<int, Picks> picks_of(const Graph& graph, const Node& gather, const Indices& wanted) {
  Indices index;
  for (const int point : wanted) index.push_back(gather.index[point]);
  std::map<int, Picks> all;
  for (int place = 0; const auto [node, point] : picked_points(graph, gather.operands, index)) {
    all[node].points.push_back(point);
    all[node].places.push_back(place++);
  }
  return all;
}

std::vector<AxisProduct> products_of(const Graph& graph, const Node& node) {
  if (node.op == Op::pass) {
    const Constant& matrix = graph.matrices[node.source];
    return {{&matrix, node.points / matrix.rows() / node.inner, node.inner}};
  }
  std::vector<std::int64_t> shape;
  shape.reserve(node.index.size());
  for (const int factor : node.index) shape.push_back(graph.matrices[factor].columns);

  std::vector<AxisProduct> products;
  for (const bool shrinking : {true, false}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Constant& matrix = graph.matrices[node.index[axis]];
      if ((matrix.rows() < matrix.columns) != shrinking) continue;
      products.push_back({&matrix, static_cast<int>(entries_of(std::span(shape).first(axis))),
                          static_cast<int>(entries_of(std::span(shape).subspan(axis + 1)))});
      shape[axis] = matrix.rows();
    }
  }
  return products;
}

std::vector<double> compute(const AxisProduct& product, std::span<const double> field) {
  const auto& [matrix, outer, inner] = product;
  std::vector<double> result(outer * matrix->rows() * inner);
  double* to = result.data();
  for (int block = 0; block < outer; ++block) {
    for (int row = 0; row < matrix->rows(); ++row, to += inner) {
      for (int k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; ++k) {
        const double* from = &field[(block * matrix->columns + matrix->entry_columns[k]) * inner];
        for (int i = 0; i < inner; ++i) to[i] += matrix->entry_values[k] * from[i];
      }
    }
  }
  return result;
}

std::int64_t multiply_adds(const Graph& graph, const Node& node) {
  if (node.op != Op::apply && node.op != Op::pass) return 0;
  std::int64_t count = 0;
  for (const auto& [matrix, outer, inner] : products_of(graph, node))
    count += std::int64_t{matrix->nonzeros()} * outer * inner;
  return count;
}

}  // namespace kiln::element
