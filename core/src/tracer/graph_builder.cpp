#include "tracer/graph_builder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "fail.hpp"
#include "ops/element/arithmetic.hpp"

namespace kiln::element {
namespace {

void check_name(const std::string& name) {
  if (std::ssize(name) > limits::name_bytes)
    reject("a name has {} bytes, but the limit is {}", name.size(), limits::name_bytes);
}

void check_points(std::size_t count) {
  check_count(static_cast<std::int64_t>(count), limits::points, "points of a field");
}

void check_total(std::int64_t total, std::int64_t most, std::string_view what) {
  if (total > most) {
    reject("the function has {} {}, but the limit is {}; split it into smaller functions", total,
           what, most);
  }
}

}  // namespace

void check_count(std::int64_t count, std::int64_t most, std::string_view what) {
  if (count < 1 || count > most)
    reject("the number of {} is {}, but must be from 1 to {}", what, count, most);
}

void check_index(std::int64_t index, std::int64_t count, std::string_view what) {
  if (index < 0 || index >= count)
    reject("there is no {} {}: there are {}, counted from 0", what, index, count);
}

GraphBuilder::GraphBuilder(std::string name) : name_(std::move(name)) { check_name(name_); }

void GraphBuilder::check_port(const Port& port) const {
  check_name(port.name);
  const auto scalars = std::ranges::count(arguments_, true, &Port::is_scalar);
  if (port.is_scalar) return check_total(scalars + 1, limits::scalars, "scalars");
  check_total(std::ssize(arguments_) - scalars + std::ssize(results_) + 1, limits::arrays,
              "arrays among its arguments and results");

  if (std::ssize(port.shape) > limits::axes) {
    reject("{} has {} axes for one element, but the limit is {}", quote(port.name),
           port.shape.size(), limits::axes);
  }
  std::int64_t entries = 1;
  for (const std::int64_t extent : port.shape) {
    if (extent < 1 || extent > limits::entries / entries) {
      reject("{} has the shape ({}) for one element, but must have from 1 to {} entries",
             quote(port.name), fmt::join(port.shape, ", "), limits::entries);
    }
    entries *= extent;
  }
}

int GraphBuilder::declare_argument(Port port) {
  check_port(port);
  arguments_.push_back(std::move(port));
  return static_cast<int>(arguments_.size()) - 1;
}

int GraphBuilder::declare_result(Port port) {
  check_port(port);
  stored_.emplace_back(entries_of(port.shape));
  results_.push_back(std::move(port));
  return static_cast<int>(results_.size()) - 1;
}

void GraphBuilder::check_totals() {
  const Graph& graph = simplifier_.graph();
  for (; counted_nodes_ < graph.nodes.size(); ++counted_nodes_) {
    total_points_ += graph.nodes[counted_nodes_].points;
    multiply_adds_ += multiply_adds(graph, graph.nodes[counted_nodes_]);
  }
  for (; counted_matrices_ < graph.matrices.size(); ++counted_matrices_) {
    const Indices& starts = graph.matrices[counted_matrices_].row_starts;
    for (std::size_t row = 1; row < starts.size(); ++row)
      total_nonzeros_ += std::max(starts[row] - starts[row - 1], 1);
  }
  check_total(std::ssize(graph.nodes), limits::fields, "fields");
  check_total(std::ssize(graph.stores), limits::fields, "fields in its results");
  check_total(std::ssize(graph.matrices), limits::matrices, "matrices");
  check_total(total_points_, limits::total_points, "points in all its fields");
  check_total(total_nonzeros_, limits::total_nonzeros, "non-zeros in all its matrices");
  check_total(multiply_adds_, limits::multiply_adds, "multiply-adds for each element");
}

int GraphBuilder::counted(int number) {
  check_totals();
  return number;
}

void GraphBuilder::check_matrix(std::int64_t rows, std::int64_t columns, std::int64_t nonzeros) {
  check_count(rows, limits::points, "rows of a matrix");
  check_count(columns, limits::points, "columns of a matrix");
  if (nonzeros > limits::total_nonzeros) {
    reject(
        "a matrix has {} non-zeros, but the limit is {}; give a Kronecker product as its factors",
        nonzeros, limits::total_nonzeros);
  }
}

void GraphBuilder::check_row(const Constant& matrix, int row) {
  for (int k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k) {
    const int column = matrix.entry_columns[k];
    check_index(column, matrix.columns, "column");
    if (k > matrix.row_starts[row] && column <= matrix.entry_columns[k - 1]) {
      reject("in row {} of a matrix, column {} follows column {}, but they must ascend", row,
             column, matrix.entry_columns[k - 1]);
    }
    if (!std::isfinite(matrix.entry_values[k])) {
      reject("entry ({}, {}) of a matrix, counted from 0, is {}, but must be finite", row, column,
             matrix.entry_values[k]);
    }
  }
}

int GraphBuilder::matrix(Constant matrix) {
  check_matrix(matrix.rows(), matrix.columns, matrix.nonzeros());
  for (int row = 0; row < matrix.rows(); ++row) check_row(matrix, row);
  return counted(simplifier_.matrix(std::move(matrix)));
}

int GraphBuilder::input(int argument, std::span<const std::int32_t> entries) {
  check_index(argument, std::ssize(arguments_), "argument");
  const Port& port = arguments_[argument];
  if (port.is_scalar) reject("{} is a scalar, but is read as an array", quote(port.name));
  check_points(entries.size());
  const auto [lowest, highest] = std::ranges::minmax(entries);
  check_index(lowest < 0 ? lowest : highest, entries_of(port.shape), quote(port.name) + " entry");
  return counted(simplifier_.input(argument, {entries.begin(), entries.end()}));
}

int GraphBuilder::scalar(int argument) {
  check_index(argument, std::ssize(arguments_), "argument");
  if (!arguments_[argument].is_scalar)
    reject("{} is an array, but is read as a scalar", quote(arguments_[argument].name));
  return counted(simplifier_.scalar(argument));
}

int GraphBuilder::constant(std::span<const double> values) {
  check_points(values.size());
  return counted(simplifier_.constant({values.begin(), values.end()}));
}

int GraphBuilder::gather(std::span<const std::int32_t> operands,
                         std::span<const std::int32_t> index) {
  check_points(index.size());
  std::int64_t total = 0;
  for (const int operand : operands) total += points(operand);
  for (const int place : index) check_index(place, total, "point");
  return counted(simplifier_.gather(operands, index));
}

int GraphBuilder::apply(std::span<const std::int32_t> matrices, int operand) {
  check_count(std::ssize(matrices), limits::factors, "factors of a Kronecker product");
  const std::vector<Constant>& known = simplifier_.graph().matrices;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  for (const int factor : matrices) {
    check_index(factor, std::ssize(known), "matrix");
    rows *= known[factor].rows();
    columns *= known[factor].columns;
    check_matrix(rows, columns, 0);
  }
  if (columns != points(operand)) {
    reject("a {} x {} matrix needs a field of {} points, but this one has {}", rows, columns,
           columns, points(operand));
  }
  return counted(simplifier_.apply({matrices.begin(), matrices.end()}, operand));
}

int GraphBuilder::pointwise(std::string_view name, Indices operands) {
  const bool mirrored = name == "greater" || name == "greater_equal";
  const auto op = mirrored ? (name == "greater" ? Op::less : Op::less_equal) : op_named(name);
  if (!op || !is_pointwise(*op))
    reject("there is no point-wise function {}", quote(name.substr(0, 40)));
  if (std::ssize(operands) != arity(*op))
    reject("the number of operands of {} is {}, but must be {}", name, operands.size(), arity(*op));

  int common = 1;
  for (const int operand : operands) {
    if (points(operand) == 1) continue;
    if (common != 1 && common != points(operand)) {
      reject("{} has operands of {} and {} points, but they must have as many, or one", name,
             common, points(operand));
    }
    common = points(operand);
  }
  if (mirrored) std::swap(operands[0], operands[1]);
  return counted(simplifier_.pointwise(*op, std::move(operands)));
}

void GraphBuilder::store(int result, int node, std::span<const std::int32_t> entries) {
  check_index(result, std::ssize(results_), "result");
  const std::string name = quote(results_[result].name);
  check_points(entries.size());
  if (points(node) != 1 && points(node) != std::ssize(entries))
    reject("a field of {} points cannot fill {} entries of {}", points(node), entries.size(), name);

  std::vector<bool>& stored = stored_[result];
  Indices sorted(entries.begin(), entries.end());
  std::ranges::sort(sorted);
  check_index(sorted[0] < 0 ? sorted[0] : sorted.back(), std::ssize(stored), name + " entry");
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    if (stored[sorted[k]] || (k > 0 && sorted[k] == sorted[k - 1]))
      reject("entry {} of {} is stored twice", sorted[k], name);
  }
  for (const int entry : entries) stored[entry] = true;
  simplifier_.store(result, node, {entries.begin(), entries.end()});
  check_totals();
}

Graph GraphBuilder::finish() {
  check_totals();
  if (results_.empty()) reject("the function {} has no result", quote(name_));
  for (std::size_t k = 0; k < results_.size(); ++k) {
    const auto missing = std::find(stored_[k].begin(), stored_[k].end(), false);
    if (missing != stored_[k].end()) {
      reject("entry {} of {} is never stored", missing - stored_[k].begin(),
             quote(results_[k].name));
    }
  }
  Graph graph = simplifier_.finish();
  graph.name = name_;
  graph.arguments = arguments_;
  graph.results = results_;
  return graph;
}

}  // namespace kiln::element
