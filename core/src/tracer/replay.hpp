#pragma once

#include <map>
#include <span>
#include <vector>

#include "kiln/derivatives.hpp"
#include "ops/element/graph.hpp"

namespace kiln::element {

int record_matrix(Tracer& tracer, const Constant& matrix);

/// A field of one point, repeated. A field that has the points already stays as it is.
Field widened(const Field& field, int points);

/// Records the nodes of a finished graph in a tracer.
class Replay {
 public:
  Replay(const Graph& graph, Tracer& tracer) : graph_(graph), tracer_(tracer) {}

  /// `fields` has those of the nodes before it.
  Field record(const Node& node, std::span<const Field> fields, const Read& read);
  /// The matrix of an `apply`, or its transpose, times any field.
  Field product(const Node& node, const Field& field, bool is_transposed = false);

 private:
  const Graph& graph_;
  Tracer& tracer_;
  std::map<std::pair<int, bool>, int> matrices_;
};

std::vector<Field> operands_of(const Node& node, std::span<const Field> fields);

}  // namespace kiln::element
