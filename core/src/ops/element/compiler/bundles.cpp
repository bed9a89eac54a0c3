#include "ops/element/compiler/bundles.hpp"

#include <algorithm>
#include <map>

#include "ops/element/compiler/options.hpp"

namespace kiln::element::compiler {

Task with_bundled_inputs(Task task) {
  constexpr std::size_t fewest = 12;
  const auto is_single = [](const Node& node) { return node.op == Op::input && node.points == 1; };
  std::map<int, Indices> entries;  // By argument.
  for (const Node& node : task.graph.nodes) {
    if (is_single(node)) entries[node.source].push_back(node.index[0]);
  }

  std::vector<Node> nodes;
  std::map<int, int> bundles;  // By argument.
  for (auto& [argument, index] : entries) {
    if (index.size() < fewest) continue;
    std::ranges::sort(index);
    bundles[argument] = static_cast<int>(nodes.size());
    nodes.push_back({.op = Op::input,
                     .points = static_cast<int>(index.size()),
                     .source = argument,
                     .index = index});
  }
  const auto shift = static_cast<int>(nodes.size());
  for (Node& node : task.graph.nodes) {
    for (std::int32_t& operand : node.operands) operand += shift;
    if (is_single(node) && bundles.contains(node.source)) {
      const Indices& index = entries.at(node.source);
      const auto place = std::ranges::lower_bound(index, node.index[0]) - index.begin();
      node = {.op = Op::gather,
              .operands = {bundles.at(node.source)},
              .index = {static_cast<int>(place)}};
    }
    nodes.push_back(std::move(node));
  }
  for (Store& store : task.graph.stores) store.node += shift;
  task.graph.nodes = std::move(nodes);
  return task;
}

}  // namespace kiln::element::compiler
