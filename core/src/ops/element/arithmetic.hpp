// What the nodes of a graph compute, on the host and in double.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "ops/element/graph.hpp"

namespace kiln::element {

/// A point-wise operation at one point. It ignores the operands that it does not take.
double compute(Op op, double x, double y, double z);

struct NodePoint {
  int node;
  int point;
};

/// The points that a gather picks.
std::vector<NodePoint> picked_points(const Graph& graph, std::span<const std::int32_t> operands,
                                     std::span<const std::int32_t> index);

/// The points of a gather that come from one operand.
struct Picks {
  Indices points;  ///< Of the operand.
  Indices places;  ///< Among those that are wanted.
};

/// By operand.
std::map<int, Picks> picks_of(const Graph& graph, const Node& gather, const Indices& wanted);

/// One matrix along the middle axis of a field that is seen as (outer, columns, inner).
struct AxisProduct {
  const Constant* matrix;
  int outer;
  int inner;
};

/// An `apply` or a `pass` as one product for each factor. Those that shrink the field come first,
/// so no field on the way is larger than both the operand and the result.
std::vector<AxisProduct> products_of(const Graph& graph, const Node& node);

std::vector<double> compute(const AxisProduct& product, std::span<const double> field);

/// Those of an `apply` or a `pass`, for one element. Other nodes have none.
std::int64_t multiply_adds(const Graph& graph, const Node& node);

}  // namespace kiln::element
