// Builds a graph in its simplest form. It trusts its caller: GraphBuilder checks what users give.
//
// Each call returns the number of a node with the value and the points that were asked for, which
// may be an earlier one. In the graph that results:
// - no two nodes or matrices are equal, and no node has only constants as operands;
// - a gather uses each of its operands, none of which is a gather. It is no identity, and its
//   operands are not all inputs of one argument;
// - where a point-wise node or a store takes one value repeated, it takes a field of one point;
// - a concatenation is stored part by part.
// Apart from small whole powers, which become products, no rewrite changes a value's bits.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ops/element/graph.hpp"

namespace kiln::element {

class Simplifier {
 public:
  /// All that was recorded, needed or not. Recording more ends the life of references into it.
  const Graph& graph() const { return graph_; }
  int points(int node) const { return graph_.nodes[node].points; }

  int matrix(Constant matrix);

  int input(int argument, Indices entries);
  int scalar(int argument);
  int constant(std::vector<double> values);
  int gather(std::span<const std::int32_t> operands, std::span<const std::int32_t> index);
  int apply(Indices matrices, int operand);
  int pass(int matrix, int inner, int operand);
  int pointwise(Op op, Indices operands);
  /// Any of those, from a node whose operands and matrices are numbered as here.
  int add(Node node);
  /// Records a graph's nodes again, and returns their new numbers. `record` is given each node as
  /// `add` would take it, and its old number.
  Indices add_all(const Graph& graph, const std::function<int(Node, int)>& record);

  void store(int result, int node, Indices entries);

  /// The stores, and the nodes and matrices that they need. The caller adds the name and the ports.
  Graph finish() const;
  /// The same, with another graph's name and ports.
  Graph finish_like(const Graph& other) const;
  /// `add_all`, the graph's stores, and `finish_like`.
  Graph copy_of(const Graph& graph, const std::function<int(Node, int)>& record);

 private:
  int keep(Node node);
  int keep_product(Node node);
  int narrow(int node);
  int widen(int node, int count);
  std::optional<int> shortcut(Op op, std::span<const std::int32_t> operands);

  Graph graph_;
  std::unordered_multimap<std::size_t, int> nodes_by_hash_;
  std::unordered_multimap<std::size_t, int> matrices_by_hash_;
};

}  // namespace kiln::element
