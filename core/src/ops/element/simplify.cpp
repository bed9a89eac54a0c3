#include "ops/element/simplify.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>
#include <tuple>
#include <utility>

#include "ops/element/arithmetic.hpp"

namespace kiln::element {
namespace {

/// Reals are compared by their bits, so that 0 differs from -0 and a NaN equals itself.
template <class T>
std::string_view raw_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}
bool same_bits(double x, double y) {
  return std::bit_cast<std::uint64_t>(x) == std::bit_cast<std::uint64_t>(y);
}

auto key_of(const Node& n) {
  return std::tuple(n.op, n.source, n.inner, raw_bytes(n.operands), raw_bytes(n.index),
                    raw_bytes(n.values));
}
auto key_of(const Constant& m) {
  return std::tuple(m.columns, raw_bytes(m.row_starts), raw_bytes(m.entry_columns),
                    raw_bytes(m.entry_values));
}

/// The place of an item in a list, to which it is added unless its equal is there.
template <class T>
int keep_once(T item, std::vector<T>& list, std::unordered_multimap<std::size_t, int>& by_hash) {
  std::size_t hash = 0;
  const auto mix = [&]<class Part>(const Part& part) {
    hash = hash * 31 + std::hash<Part>()(part);
  };
  std::apply([&](const auto&... parts) { (mix(parts), ...); }, key_of(item));

  for (auto [at, end] = by_hash.equal_range(hash); at != end; ++at) {
    if (key_of(list[at->second]) == key_of(item)) return at->second;
  }
  list.push_back(std::move(item));
  return by_hash.emplace(hash, static_cast<int>(list.size()) - 1)->second;
}

bool is_concatenation(const Graph& graph, const Node& node) {
  if (node.op != Op::gather) return false;
  int total = 0;
  for (const int operand : node.operands) total += graph.nodes[operand].points;
  return total == node.points && node.index == index_run(0, total);
}

}  // namespace

int Simplifier::keep(Node node) { return keep_once(std::move(node), graph_.nodes, nodes_by_hash_); }

int Simplifier::matrix(Constant matrix) {
  return keep_once(std::move(matrix), graph_.matrices, matrices_by_hash_);
}

int Simplifier::input(int argument, Indices entries) {
  const int count = static_cast<int>(entries.size());
  return keep({.op = Op::input, .points = count, .source = argument, .index = std::move(entries)});
}

int Simplifier::scalar(int argument) { return keep({.op = Op::scalar, .source = argument}); }

int Simplifier::constant(std::vector<double> values) {
  const int count = static_cast<int>(values.size());
  return keep({.op = Op::constant, .points = count, .values = std::move(values)});
}

int Simplifier::gather(std::span<const std::int32_t> operands,
                       std::span<const std::int32_t> index) {
  const std::vector<Node>& nodes = graph_.nodes;
  std::vector<NodePoint> picked = picked_points(graph_, operands, index);

  std::unordered_map<int, std::vector<NodePoint>> earlier;
  for (NodePoint& from : picked) {
    const Node& node = nodes[from.node];
    if (node.op != Op::gather) continue;
    std::vector<NodePoint>& sources = earlier[from.node];
    if (sources.empty()) sources = picked_points(graph_, node.operands, node.index);
    from = sources[from.point];
  }

  const Node& first = nodes[picked.front().node];
  const auto like_first = [&](NodePoint from) {
    return nodes[from.node].op == first.op && nodes[from.node].source == first.source;
  };
  if ((first.op == Op::constant || first.op == Op::input) &&
      std::ranges::all_of(picked, like_first)) {
    Node leaf{.op = first.op, .points = static_cast<int>(picked.size()), .source = first.source};
    for (const auto [node, point] : picked) {
      if (leaf.op == Op::input) leaf.index.push_back(nodes[node].index[point]);
      if (leaf.op == Op::constant) leaf.values.push_back(nodes[node].values[point]);
    }
    return keep(std::move(leaf));
  }

  Node result{.op = Op::gather, .points = static_cast<int>(picked.size())};
  std::unordered_map<int, int> starts;
  int total = 0;
  for (const auto [node, point] : picked) {
    const auto [start, is_new] = starts.try_emplace(node, total);
    if (is_new) {
      result.operands.push_back(node);
      total += points(node);
    }
    result.index.push_back(start->second + point);
  }
  if (result.operands.size() == 1 && is_concatenation(graph_, result)) return result.operands[0];
  return keep(std::move(result));
}

int Simplifier::keep_product(Node node) {
  const Node& operand = graph_.nodes[node.operands[0]];
  if (operand.op != Op::constant) return keep(std::move(node));
  std::vector<double> values = operand.values;
  for (const AxisProduct& product : products_of(graph_, node)) values = compute(product, values);
  return constant(std::move(values));
}

int Simplifier::apply(Indices matrices, int operand) {
  int rows = 1;
  for (const int factor : matrices) rows *= graph_.matrices[factor].rows();
  return keep_product(
      {.op = Op::apply, .points = rows, .operands = {operand}, .index = std::move(matrices)});
}

int Simplifier::pass(int matrix, int inner, int operand) {
  const Constant& factor = graph_.matrices[matrix];
  return keep_product({.op = Op::pass,
                       .points = points(operand) / factor.columns * factor.rows(),
                       .operands = {operand},
                       .source = matrix,
                       .inner = inner});
}

/// The node, or its first point if the others only repeat that.
int Simplifier::narrow(int node) {
  const Node& n = graph_.nodes[node];
  if (n.points == 1 || (n.op != Op::input && n.op != Op::constant && n.op != Op::gather))
    return node;
  const bool repeats =
      std::ranges::all_of(n.index, [&](int i) { return i == n.index[0]; }) &&
      std::ranges::all_of(n.values, [&](double x) { return same_bits(x, n.values[0]); });
  return repeats ? gather(std::array{node}, std::array{0}) : node;
}

int Simplifier::widen(int node, int count) {
  return points(node) == count ? node : gather(std::array{node}, index_run(0, count, 0));
}

/// A cheaper node of the same value, perhaps of one point.
std::optional<int> Simplifier::shortcut(Op op, std::span<const std::int32_t> operands) {
  const auto is = [&](int k, double number) {
    const Node& node = graph_.nodes[operands[k]];
    return node.values.size() == 1 && same_bits(node.values[0], number);
  };
  const int x = operands[0];
  const Node& first = graph_.nodes[x];

  if (op == Op::add || op == Op::multiply) {
    const double neutral = op == Op::add ? -0.0 : 1.0;
    if (is(0, neutral)) return operands[1];
    if (is(1, neutral)) return x;
  }
  if ((op == Op::subtract && is(1, 0)) || (op == Op::divide && is(1, 1))) return x;
  if (op == Op::negative && first.op == Op::negative) return first.operands[0];
  if (op == Op::where && first.values.size() == 1) return operands[first.values[0] != 0 ? 1 : 2];
  if (op == Op::power) {
    if (is(1, 1)) return x;
    if (is(1, 2) || is(1, 3) || is(1, 4)) {
      const int square = pointwise(Op::multiply, {x, x});
      return is(1, 2) ? square : pointwise(Op::multiply, {square, is(1, 3) ? x : square});
    }
  }
  return std::nullopt;
}

int Simplifier::pointwise(Op op, Indices operands) {
  int wanted = 1;
  int distinct = 1;
  for (std::int32_t& operand : operands) {
    wanted = std::max(wanted, points(operand));
    operand = narrow(operand);
    distinct = std::max(distinct, points(operand));
  }

  if (std::ranges::all_of(operands, [&](int k) { return graph_.nodes[k].op == Op::constant; })) {
    std::vector<double> values(wanted);
    for (int p = 0; p < wanted; ++p) {
      std::array<double, 3> at{};
      for (std::size_t k = 0; k < operands.size(); ++k)
        at[k] = graph_.nodes[operands[k]].values[p % points(operands[k])];
      values[p] = compute(op, at[0], at[1], at[2]);
    }
    return constant(std::move(values));
  }
  if (const auto cheaper = shortcut(op, operands)) return widen(*cheaper, wanted);
  if (op == Op::add || op == Op::multiply || op == Op::equal || op == Op::not_equal)
    std::ranges::sort(operands);
  return widen(keep({.op = op, .points = distinct, .operands = std::move(operands)}), wanted);
}

int Simplifier::add(Node node) {
  switch (node.op) {
    case Op::input:
    case Op::scalar:
    case Op::constant:
      return keep(std::move(node));
    case Op::gather:
      return gather(node.operands, node.index);
    case Op::apply:
    case Op::pass:
      return keep_product(std::move(node));
    default:
      return pointwise(node.op, std::move(node.operands));
  }
}

Indices Simplifier::add_all(const Graph& graph, const std::function<int(Node, int)>& record) {
  Indices numbers;
  for (Node node : graph.nodes) {
    for (std::int32_t& operand : node.operands) operand = numbers[operand];
    if (node.op == Op::pass) node.source = matrix(graph.matrices[node.source]);
    numbers.push_back(record(std::move(node), static_cast<int>(numbers.size())));
  }
  return numbers;
}

void Simplifier::store(int result, int node, Indices entries) {
  node = narrow(node);
  if (!is_concatenation(graph_, graph_.nodes[node])) {
    graph_.stores.push_back({result, node, std::move(entries)});
    return;
  }
  auto next = entries.begin();
  for (const int part : std::vector(graph_.nodes[node].operands)) {
    store(result, part, {next, next + points(part)});
    next += points(part);
  }
}

Graph Simplifier::finish() const {
  std::vector<bool> needed(graph_.nodes.size());
  for (const Store& store : graph_.stores) needed[store.node] = true;
  for (std::size_t k = needed.size(); k-- > 0;) {
    if (!needed[k]) continue;
    for (const int operand : graph_.nodes[k].operands) needed[operand] = true;
  }

  Graph graph{.stores = graph_.stores};
  std::vector<int> node_numbers(needed.size());
  std::vector<int> matrix_numbers(graph_.matrices.size(), -1);
  const auto carry_matrix = [&](std::int32_t& matrix) {
    if (matrix_numbers[matrix] < 0) {
      matrix_numbers[matrix] = static_cast<int>(graph.matrices.size());
      graph.matrices.push_back(graph_.matrices[matrix]);
    }
    matrix = matrix_numbers[matrix];
  };
  for (std::size_t k = 0; k < needed.size(); ++k) {
    if (!needed[k]) continue;
    node_numbers[k] = static_cast<int>(graph.nodes.size());
    Node& node = graph.nodes.emplace_back(graph_.nodes[k]);
    for (std::int32_t& operand : node.operands) operand = node_numbers[operand];
    if (node.op == Op::apply) std::ranges::for_each(node.index, carry_matrix);
    if (node.op == Op::pass) carry_matrix(node.source);
  }
  for (Store& store : graph.stores) store.node = node_numbers[store.node];
  return graph;
}

Graph Simplifier::copy_of(const Graph& graph, const std::function<int(Node, int)>& record) {
  const Indices numbers = add_all(graph, record);
  for (const auto& [result, node, entries] : graph.stores) store(result, numbers[node], entries);
  return finish_like(graph);
}

Graph Simplifier::finish_like(const Graph& other) const {
  Graph graph = finish();
  graph.name = other.name;
  graph.arguments = other.arguments;
  graph.results = other.results;
  return graph;
}

}  // namespace kiln::element
