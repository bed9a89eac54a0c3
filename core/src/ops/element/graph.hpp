// One element's work, as the tracers record it and the compiler reads it.
//
// Every node is a field: one real at each of its points. An array's components are separate fields,
// so all that a tracer does with them costs nothing here. A field of one point stands for the same
// value at any number of points. A condition is a real too: comparisons give 1 or 0, and any value
// but 0 is true.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/element/port.hpp"
#include "kiln/sdk/wire.hpp"

namespace kiln::element {

using Indices = std::vector<std::int32_t>;

/// A constant matrix, in compressed rows.
struct Constant {
  std::int32_t columns = 0;
  Indices row_starts{0};
  Indices entry_columns{};             ///< Ascending within a row.
  std::vector<double> entry_values{};  ///< None is zero.

  int rows() const { return static_cast<int>(row_starts.size()) - 1; }
  int nonzeros() const { return row_starts.back(); }
  std::span<const std::int32_t> columns_in(int row) const {
    return {entry_columns.data() + row_starts[row], entry_columns.data() + row_starts[row + 1]};
  }
  std::span<const double> values_in(int row) const {
    return {entry_values.data() + row_starts[row], entry_values.data() + row_starts[row + 1]};
  }
  /// Any entry, zero or not.
  double at(int row, int column) const;

  /// A matrix is written row by row: `append` each entry, which drops zeros, and then `end_row`.
  void append(int column, double value) {
    if (value == 0) return;
    entry_columns.push_back(column);
    entry_values.push_back(value);
  }
  void end_row() { row_starts.push_back(static_cast<std::int32_t>(entry_values.size())); }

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
std::string_view name_of(Op op);
std::optional<Op> op_named(std::string_view name);
/// The number of a point-wise operation's operands.
int arity(Op op);

struct Node {
  Op op = Op::constant;
  std::int32_t points = 1;
  Indices operands{};  ///< Earlier nodes.
  std::int32_t source = 0;
  std::int32_t inner = 1;
  Indices index{};
  std::vector<double> values{};
};
void fields(auto& io, Node& n) {
  io(n.op, n.points, n.operands, n.source, n.inner, n.index, n.values);
}

void fields(auto& io, Port& p) { io(p.name, p.shape, p.is_scalar); }

std::int64_t entries_of(std::span<const std::int64_t> shape);
/// A user's name in double quotes, as printable ASCII that is safe in a message or a comment. Other
/// bytes, and the characters `"\*?`, are written as `\xHH`.
std::string quote(std::string_view name);

/// Entry `index[p]`, in C order, of a result is point p of a node, or its only point. Each entry of
/// each result is stored exactly once.
struct Store {
  std::int32_t result = 0;
  std::int32_t node = 0;
  Indices index{};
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

/// By node, how many operands and stores name it.
Indices uses_in(const Graph& graph);

/// `count` indices from `first` on.
Indices index_run(int first, int count, int step = 1);

}  // namespace kiln::element
