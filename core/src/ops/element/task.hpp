// What the generator of element kernels is asked for.
#pragma once

#include <vector>

#include "kiln/per_element.hpp"
#include "kiln/sdk/generator.hpp"
#include "ops/element/graph.hpp"

namespace kiln {
void fields(auto& io, Layout& l) { io(l.kind, l.block); }
void fields(auto& io, PerElement::InPlace& p) { io(p.argument, p.result); }
}  // namespace kiln

namespace kiln::element {

/// An argument or a result that is no scalar.
struct ArrayPort {
  const Port* port;
  Layout layout;
  bool is_result;

  std::int64_t entries() const { return entries_of(port->shape); }
  std::int64_t points() const { return port->shape.empty() ? 1 : port->shape.back(); }
  std::int64_t components() const { return entries() / points(); }
};

struct Task {
  Graph graph;  ///< As `find_structure` gives it.
  DType dtype = DType::f64;
  std::vector<Layout> layouts;  ///< Of the arrays.
  std::vector<PerElement::InPlace> in_place;
  /// Whether there are so few elements that the start and the end of a launch count.
  bool is_brief = false;

  int value_bytes() const { return static_cast<int>(size_of(dtype)); }

  /// The arguments, and then the results. They point into the graph.
  std::vector<ArrayPort> arrays() const;
  /// An argument's place among the arrays or, if it is a scalar, among the scalars.
  int place_of_argument(int argument) const;
  int place_of_result(int result) const;
  int scalars() const;
  /// Whether a result may take this array's place.
  bool is_overwritten(int array) const;

  /// The least traffic for one element: its entries, or for a restricted array its indices.
  std::int64_t bytes_per_element() const;
  /// Whether most of that traffic is in arrays where neighbouring elements lie side by side.
  bool is_interleaved() const;
};
void fields(auto& io, Task& t) { io(t.graph, t.dtype, t.layouts, t.in_place, t.is_brief); }

std::int64_t flops_in(const Graph& graph);

}  // namespace kiln::element
