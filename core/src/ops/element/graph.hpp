// One element's work, as the tracers record it and the compiler reads it.
//
// Every node is a field: one real at each of its points. An array's components are separate fields,
// so all that a tracer does with them costs nothing here. A field of one point stands for the same
// value at any number of points. A condition is a real too: comparisons give 1 or 0, and any value
// but 0 is true.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kiln/sdk/wire.hpp"

namespace kiln::element {

/// A constant matrix, in compressed rows.
struct Constant {
  std::int32_t columns = 0;
  std::vector<std::int32_t> row_starts{0};
  std::vector<std::int32_t> entry_columns{};  ///< Ascending within a row.
  std::vector<double> entry_values{};         ///< None is zero.

  int rows() const { return static_cast<int>(row_starts.size()) - 1; }
  int nonzeros() const { return row_starts.back(); }

  friend bool operator==(const Constant&, const Constant&) = default;
};
void fields(auto& io, Constant& c) { io(c.columns, c.row_starts, c.entry_columns, c.entry_values); }

// clang-format off
enum class Op : std::uint8_t {
  input,     // Point p is entry `index[p]`, in C order, of the argument `source`.
  scalar,    // The argument `source`, a number that is given at bind. It has one point.
  constant,  // Point p is `values[p]`.
  gather,    // Point p is number `index[p]` of its operands' points, laid end to end.
  apply,     // The Kronecker product of the matrices `index`, the slowest first, times its operand.
  pass,      // With its operand seen as (outer, columns, `inner`), the matrix `source` along the
             // middle axis. Each of the outer * inner copies is a line.
  // The rest work point by point, and have the names and the meanings of NumPy's.
  add, subtract, multiply, divide, negative, absolute, sign, copysign, minimum, maximum, fmin, fmax,
  less, less_equal, equal, not_equal, signbit, where,
  floor, ceil, trunc, rint, fmod,
  sqrt, cbrt, hypot, power, exp, exp2, expm1, log, log2, log10, log1p,
  sin, cos, tan, arcsin, arccos, arctan, arctan2, sinh, cosh, tanh, arcsinh, arccosh, arctanh,
};
// clang-format on

constexpr bool is_pointwise(Op op) { return op >= Op::add; }

struct Node {
  Op op = Op::constant;
  std::int32_t points = 1;
  std::vector<std::int32_t> operands{};  ///< Earlier nodes.
  std::int32_t source = 0;
  std::int32_t inner = 1;
  std::vector<std::int32_t> index{};
  std::vector<double> values{};
};
void fields(auto& io, Node& n) {
  io(n.op, n.points, n.operands, n.source, n.inner, n.index, n.values);
}

/// An argument or a result, for one element.
struct Port {
  std::string name;
  std::vector<std::int64_t> shape{};  ///< Components, then points. Empty for one value.
  bool is_scalar = false;             ///< One number for all elements. No result is.
};
void fields(auto& io, Port& p) { io(p.name, p.shape, p.is_scalar); }

/// Entry `index[p]`, in C order, of a result is point p of a node, or its only point. Each entry of
/// each result is stored exactly once.
struct Store {
  std::int32_t result = 0;
  std::int32_t node = 0;
  std::vector<std::int32_t> index{};
};
void fields(auto& io, Store& s) { io(s.result, s.node, s.index); }

/// It has no type: a plan chooses f64 or f32.
struct Graph {
  std::string name;
  std::vector<Port> arguments{};
  std::vector<Port> results{};
  std::vector<Constant> matrices{};
  std::vector<Node> nodes{};
  std::vector<Store> stores{};
};
void fields(auto& io, Graph& g) {
  io(g.name, g.arguments, g.results, g.matrices, g.nodes, g.stores);
}

}  // namespace kiln::element
