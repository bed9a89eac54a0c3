#include "ops/element/compiler/halves.hpp"

#include <algorithm>
#include <set>

namespace kiln::element::compiler {
namespace {

/// By node, whether a product takes it and its own map goes on to use it, or it leads to one such.
std::vector<bool> first_halves(const Graph& graph, const Indices& maps) {
  std::vector<bool> feeds_product(maps.size());
  std::vector<bool> is_first(maps.size());
  for (const Node& node : graph.nodes) {
    if (node.op == Op::pass) feeds_product[node.operands[0]] = true;
  }
  for (std::size_t i = maps.size(); i-- > 0;) {
    for (const int operand : graph.nodes[i].operands) {
      if (maps[i] >= 0 && maps[operand] == maps[i] && (is_first[i] || feeds_product[operand]))
        is_first[operand] = true;
    }
  }
  return is_first;
}

}  // namespace

std::vector<Half> halves_of(const Task& task, const Indices& maps) {
  const Graph& graph = task.graph;
  const std::vector<bool> is_first = first_halves(graph, maps);
  std::set<int> cut;
  std::vector<bool> follows_product;
  std::vector<std::set<int>> maps_of_users(maps.size());
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (is_first[i]) cut.insert(maps[i]);
    follows_product.push_back(
        node.op == Op::pass ||
        std::ranges::any_of(node.operands, [&](int operand) { return follows_product[operand]; }));
    for (const int operand : node.operands) maps_of_users[operand].insert(maps[i]);
  }
  for (const Store& store : graph.stores) maps_of_users[store.node].insert(-1);

  std::vector<Half> halves(maps.size(), Half::first);
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const Node& node = graph.nodes[i];
    const bool can_reload =
        node.op == Op::input && !task.is_overwritten(task.place_of_argument(node.source));
    const int map = can_reload ? *maps_of_users[i].begin() : maps[i];
    if (!cut.contains(map)) continue;
    if (!follows_product[i] && maps_of_users[i] == std::set{map}) {
      halves[i] = Half::either;
    } else if (!is_first[i] && !can_reload) {
      halves[i] = Half::second;
    }
  }
  return halves;
}

}  // namespace kiln::element::compiler
