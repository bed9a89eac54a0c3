#include "ops/element/compiler/bundles.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ops/element/compiler/options.hpp"

namespace kiln::element::compiler {
namespace {

/// Fewer entries are cheaper to load where they are needed, and more would crowd shared memory.
constexpr std::size_t fewest_bundled = 12;
constexpr std::size_t most_bundled = 4096;
/// From this distance on, neighbouring threads' entries share too few cache lines.
constexpr int scattered_distance = 8;

bool is_scattered(const Task& task, const Node& node) {
  if (node.op != Op::input) return false;
  if (node.points == 1) return true;
  const int array = task.place_of_argument(node.source);
  return task.layouts[array].kind == Layout::Kind::packed && !task.is_overwritten(array) &&
         std::abs(node.index[1] - node.index[0]) >= scattered_distance;
}

}  // namespace

Task with_bundled_inputs(Task task) {
  std::map<int, std::set<int>> entries;  // By argument.
  for (const Node& node : task.graph.nodes) {
    if (is_scattered(task, node)) entries[node.source].insert(node.index.begin(), node.index.end());
  }

  std::vector<Node> nodes;
  std::map<int, int> bundles;  // By argument.
  for (const auto& [argument, all] : entries) {
    if (all.size() < fewest_bundled || all.size() > most_bundled) continue;
    bundles[argument] = static_cast<int>(nodes.size());
    nodes.push_back({.op = Op::input,
                     .points = static_cast<int>(all.size()),
                     .source = argument,
                     .index = {all.begin(), all.end()}});
  }
  const auto shift = static_cast<int>(nodes.size());
  for (Node& node : task.graph.nodes) {
    for (std::int32_t& operand : node.operands) operand += shift;
    if (is_scattered(task, node) && bundles.contains(node.source)) {
      const int bundle = bundles.at(node.source);
      const Indices& all = nodes[bundle].index;
      for (std::int32_t& entry : node.index)
        entry = static_cast<int>(std::ranges::lower_bound(all, entry) - all.begin());
      node = {.op = Op::gather, .points = node.points, .operands = {bundle}, .index = node.index};
    }
    nodes.push_back(std::move(node));
  }
  for (Store& store : task.graph.stores) store.node += shift;
  task.graph.nodes = std::move(nodes);
  return task;
}

}  // namespace kiln::element::compiler
