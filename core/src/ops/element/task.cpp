#include "ops/element/task.hpp"

#include <algorithm>

#include "ops/element/arithmetic.hpp"

namespace kiln::element {

std::vector<ArrayPort> Task::arrays() const {
  std::vector<ArrayPort> all;
  for (const Port& port : graph.arguments) {
    if (!port.is_scalar) all.push_back({&port, layouts[all.size()], false});
  }
  for (const Port& port : graph.results) all.push_back({&port, layouts[all.size()], true});
  return all;
}

int Task::place_of_argument(int argument) const {
  return static_cast<int>(std::ranges::count(std::span(graph.arguments).first(argument),
                                             graph.arguments[argument].is_scalar,
                                             &Port::is_scalar));
}

int Task::place_of_result(int result) const {
  return static_cast<int>(layouts.size() - graph.results.size()) + result;
}

int Task::scalars() const {
  return static_cast<int>(std::ranges::count(graph.arguments, true, &Port::is_scalar));
}

bool Task::is_overwritten(int array) const {
  return std::ranges::count(in_place, array, &PerElement::InPlace::argument) > 0;
}

std::int64_t Task::bytes_per_element() const {
  std::int64_t bytes = 0;
  std::vector<std::int64_t> counted;  // Arrays with as many points usually share their index.
  for (const ArrayPort& array : arrays()) {
    if (!array.layout.is_indexed()) {
      if (array.layout.kind != Layout::Kind::shared) bytes += array.entries() * value_bytes();
    } else if (std::ranges::count(counted, array.points()) == 0) {
      counted.push_back(array.points());
      bytes += array.points() * static_cast<std::int64_t>(size_of(DType::i32));
    }
  }
  return bytes;
}

bool Task::is_interleaved() const {
  std::int64_t balance = 0;
  for (const ArrayPort& array : arrays()) {
    if (array.layout.kind == Layout::Kind::shared || array.entries() == 1) continue;
    balance += array.layout.is_interleaved() ? array.entries() : -array.entries();
  }
  return balance > 0;
}

std::int64_t flops_in(const Graph& graph) {
  std::int64_t flops = 0;
  for (const Node& node : graph.nodes)
    flops += is_pointwise(node.op) ? node.points : 2 * multiply_adds(graph, node);
  return flops;
}

}  // namespace kiln::element
