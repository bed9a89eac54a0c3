#include "ops/element/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

namespace kiln::element {
namespace {

// clang-format off
constexpr auto op_names = std::to_array<std::string_view>({
  "input", "scalar", "constant", "gather", "apply", "pass",
  "add", "subtract", "multiply", "divide", "negative", "absolute", "sign", "copysign",
  "minimum", "maximum", "fmin", "fmax",
  "less", "less_equal", "equal", "not_equal", "signbit", "where",
  "floor", "ceil", "trunc", "rint", "fmod",
  "sqrt", "cbrt", "hypot", "power", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p",
  "sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2",
  "sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh",
});
// clang-format on
static_assert(op_names.size() == static_cast<std::size_t>(Op::arctanh) + 1);

}  // namespace

double Constant::at(int row, int column) const {
  const auto last = entry_columns.begin() + row_starts[row + 1];
  const auto found = std::lower_bound(entry_columns.begin() + row_starts[row], last, column);
  return found != last && *found == column ? entry_values[found - entry_columns.begin()] : 0;
}

std::string_view name_of(Op op) { return op_names.at(static_cast<std::size_t>(op)); }

std::optional<Op> op_named(std::string_view name) {
  const auto found = std::ranges::find(op_names, name);
  if (found == op_names.end()) return std::nullopt;
  return static_cast<Op>(found - op_names.begin());
}

int arity(Op op) {
  // clang-format off
  switch (op) {
    case Op::where:
      return 3;
    case Op::add: case Op::subtract: case Op::multiply: case Op::divide: case Op::copysign:
    case Op::minimum: case Op::maximum: case Op::fmin: case Op::fmax:
    case Op::less: case Op::less_equal: case Op::equal: case Op::not_equal:
    case Op::fmod: case Op::hypot: case Op::power: case Op::arctan2:
      return 2;
    default:
      return 1;
  }
  // clang-format on
}

std::int64_t entries_of(std::span<const std::int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::string quote(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '*' && c != '?';
    text += plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return text + '"';
}

Indices uses_in(const Graph& graph) {
  Indices uses(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const int operand : node.operands) ++uses[operand];
  }
  for (const Store& store : graph.stores) ++uses[store.node];
  return uses;
}

Indices index_run(int first, int count, int step) {
  Indices index(count);
  for (int i = 0; i < count; ++i) index[i] = first + i * step;
  return index;
}

}  // namespace kiln::element
