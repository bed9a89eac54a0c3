#include "ops/element/compiler/slices.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "ops/element/compiler/options.hpp"
#include "ops/element/simplify.hpp"

namespace kiln::element::compiler {
namespace {

constexpr int no_slice = -1;
constexpr int many_slices = -2;

bool has_slices(const Port& port, int count) {
  return port.shape.size() > 1 && port.shape[0] == count;
}

/// The slice that holds all these entries of an array, if one does.
int slice_of(const Port& port, const Indices& entries, int count) {
  if (!has_slices(port, count)) return no_slice;
  const std::int64_t size = entries_of(port.shape) / count;
  const auto [least, most] = std::ranges::minmax(entries);
  return least / size == most / size ? static_cast<int>(least / size) : no_slice;
}

Indices in_first_slice(const Port& port, Indices entries) {
  const auto size = static_cast<int>(entries_of(port.shape) / port.shape[0]);
  for (std::int32_t& entry : entries) entry %= size;
  return entries;
}

/// By argument, whether each slice of the results needs only the same slice of it.
std::vector<bool> cut_arguments(const Graph& graph, int count) {
  Indices wanted_by(graph.nodes.size(), no_slice);
  const auto want = [&](int node, int slice) {
    wanted_by[node] = wanted_by[node] == no_slice || wanted_by[node] == slice ? slice : many_slices;
  };
  for (const Store& store : graph.stores)
    want(store.node, slice_of(graph.results[store.result], store.index, count));

  std::vector<bool> cuts;
  cuts.reserve(graph.arguments.size());
  for (const Port& port : graph.arguments) cuts.push_back(has_slices(port, count));
  for (std::size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    for (const int operand : node.operands) want(operand, wanted_by[i]);
    if (node.op == Op::input &&
        slice_of(graph.arguments[node.source], node.index, count) != wanted_by[i])
      cuts[node.source] = false;
  }
  return cuts;
}

}  // namespace

// Each slice is recorded as if it were the first. Equal nodes are kept once, so the slices are
// alike if they end in the same stores.
Slices keep_first_slice(Task& task) {
  const Graph& graph = task.graph;
  const Axes& shape = graph.results.at(0).shape;
  const int count = shape.size() < 2 ? 1 : static_cast<int>(shape[0]);
  const auto straddles = [&](const Store& store) {
    return slice_of(graph.results[store.result], store.index, count) == no_slice;
  };
  if (count < 2 || std::ranges::any_of(graph.stores, straddles)) return {};

  const std::vector<bool> is_cut = cut_arguments(graph, count);
  Slices slices{count, std::vector<bool>(task.layouts.size(), true)};
  for (int argument = 0; argument < std::ssize(is_cut); ++argument) {
    if (is_cut[argument] || graph.arguments[argument].is_scalar) continue;
    if (task.is_overwritten(task.place_of_argument(argument))) return {};
    slices.cuts[task.place_of_argument(argument)] = false;
  }

  Simplifier copy;
  const Indices numbers = copy.add_all(graph, [&](Node node, int) {
    if (node.op == Op::input && is_cut[node.source])
      node.index = in_first_slice(graph.arguments[node.source], std::move(node.index));
    return copy.add(std::move(node));
  });
  std::vector<std::set<std::tuple<int, int, Indices>>> ends(count);
  for (const auto& [result, node, entries] : graph.stores) {
    const Port& port = graph.results[result];
    ends[slice_of(port, entries, count)].emplace(result, numbers[node],
                                                 in_first_slice(port, entries));
  }
  if (std::ranges::count(ends, ends[0]) < count) return {};

  for (const auto& [result, node, entries] : ends[0]) copy.store(result, node, entries);
  task.graph = copy.finish_like(graph);
  return slices;
}

}  // namespace kiln::element::compiler
