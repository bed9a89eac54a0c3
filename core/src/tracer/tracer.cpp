#include <fmt/ranges.h>

#include <algorithm>

#include "fail.hpp"
#include "kiln/element.hpp"
#include "tracer/graph_builder.hpp"
#include "tracer/text.hpp"

namespace kiln::element {

Function Function::load(std::string_view text) {
  return Function(std::make_shared<const Graph>(read_graph(text)));
}
std::string Function::save() const { return write_graph(*state_); }
const std::string& Function::name() const { return state_->name; }
std::span<const Port> Function::arguments() const { return state_->arguments; }
std::span<const Port> Function::results() const { return state_->results; }

std::int32_t Field::points() const { return state_->points(node_); }
Field Field::operator[](std::int32_t point) const { return gather(*this, {point}); }

std::span<const std::int64_t> Array::shape() const {
  return std::span(state_->arguments()[argument_].shape).subspan(indexed_axes_);
}

Array Array::operator[](std::int64_t index) const {
  const std::string name = quote(state_->arguments()[argument_].name);
  if (shape().empty()) reject("{} has {} axes, but is given more indices", name, indexed_axes_);
  if (index < 0 || index >= shape()[0]) {
    reject("the index {} on axis {} of {} must be from 0 to {}", index, indexed_axes_, name,
           shape()[0] - 1);
  }
  Array part = *this;
  ++part.indexed_axes_;
  part.first_entry_ += static_cast<std::int32_t>(index * entries_of(part.shape()));
  return part;
}

Array::operator Field() const {
  if (shape().size() > 1) {
    reject("a field has only points, but this part of {} has the shape ({}); index its components",
           quote(state_->arguments()[argument_].name), fmt::join(shape(), ", "));
  }
  const int count = static_cast<int>(entries_of(shape()));
  return Tracer(state_).input(argument_, index_run(first_entry_, count));
}

Tracer::Tracer(std::string name) : Handle(std::make_shared<GraphBuilder>(std::move(name))) {}

Indices Tracer::nodes_of(std::span<const Field> sources) const {
  Indices nodes;
  for (const Field& field : sources) {
    if (field.state_ != state_) reject("a field belongs to another function's tracer");
    nodes.push_back(field.node_);
  }
  return nodes;
}

Array Tracer::array(std::string name, std::vector<std::int64_t> shape) {
  return {state_, state_->declare_argument({std::move(name), std::move(shape)})};
}

Field Tracer::scalar(std::string name) {
  const int argument = state_->declare_argument({.name = std::move(name), .is_scalar = true});
  return {state_, state_->scalar(argument)};
}

Field Tracer::constant(std::span<const double> values) {
  return {state_, state_->constant(values)};
}

void Tracer::result(std::string name, const Field& field) {
  result(std::move(name), {field.points()}, {field});
}

void Tracer::result(std::string name, const std::vector<Field>& components) {
  std::int32_t points = 1;
  for (const Field& field : components) points = std::max(points, field.points());
  result(std::move(name), {std::ssize(components), points}, components);
}

void Tracer::result(std::string name, std::vector<std::int64_t> shape,
                    const std::vector<Field>& components) {
  const Indices nodes = nodes_of(components);
  const std::int64_t points = shape.empty() ? 1 : shape.back();
  double wanted = 1;  // The shape is not checked yet, so an integer could overflow.
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) wanted *= double(shape[axis]);
  if (wanted != double(components.size())) {
    reject("{} has the shape ({}), so it needs {} components, but is given {}", quote(name),
           fmt::join(shape, ", "), wanted, components.size());
  }
  for (const Field& field : components) {
    if (field.points() != points && field.points() != 1)
      reject("{} has {} points, but a component has {}", quote(name), points, field.points());
  }

  const int number = declare_result(std::move(name), std::move(shape));
  const int count = static_cast<int>(points);
  for (int k = 0; k < std::ssize(nodes); ++k)
    state_->store(number, nodes[k], index_run(k * count, count));
}

Function Tracer::finish() const {
  return Function(std::make_shared<const Graph>(state_->finish()));
}

Field Tracer::input(std::int32_t argument, std::span<const std::int32_t> entries) {
  return {state_, state_->input(argument, entries)};
}

Field Tracer::gather(std::span<const Field> sources, std::span<const std::int32_t> index) {
  return {state_, state_->gather(nodes_of(sources), index)};
}

Field Tracer::pointwise(std::string_view name, std::span<const Field> operands) {
  return {state_, state_->pointwise(name, nodes_of(operands))};
}

std::int32_t Tracer::matrix(std::int64_t rows, std::int64_t columns,
                            std::span<const double> values) {
  const auto nonzeros = std::ssize(values) - std::ranges::count(values, 0.0);
  GraphBuilder::check_matrix(rows, columns, nonzeros);
  if (std::ssize(values) != rows * columns)
    reject("a {} x {} matrix is given {} values", rows, columns, values.size());

  Constant matrix{.columns = static_cast<std::int32_t>(columns)};
  matrix.entry_columns.reserve(nonzeros);
  matrix.entry_values.reserve(nonzeros);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column)
      matrix.append(column, values[row * columns + column]);
    matrix.end_row();
  }
  return state_->matrix(std::move(matrix));
}

std::int32_t Tracer::matrix(std::int64_t columns, std::span<const std::int32_t> row_starts,
                            std::span<const std::int32_t> entry_columns,
                            std::span<const double> entry_values) {
  GraphBuilder::check_matrix(std::ssize(row_starts) - 1, columns, std::ssize(entry_values));
  if (entry_columns.size() != entry_values.size()) {
    reject("a matrix is given {} entries' columns, but {} values", entry_columns.size(),
           entry_values.size());
  }
  if (row_starts[0] != 0 || row_starts.back() != std::ssize(entry_values) ||
      !std::ranges::is_sorted(row_starts))
    reject("a matrix's row starts must ascend from 0 to its {} entries", entry_values.size());

  Constant matrix{.columns = static_cast<std::int32_t>(columns)};
  for (std::size_t row = 1; row < row_starts.size(); ++row) {
    for (int k = row_starts[row - 1]; k < row_starts[row]; ++k)
      matrix.append(entry_columns[k], entry_values[k]);
    matrix.end_row();
  }
  return state_->matrix(std::move(matrix));
}

Field Tracer::apply(std::span<const std::int32_t> matrices, const Field& field) {
  return {state_, state_->apply(matrices, nodes_of({&field, 1})[0])};
}

std::int32_t Tracer::declare_result(std::string name, std::vector<std::int64_t> shape) {
  return state_->declare_result({std::move(name), std::move(shape)});
}

void Tracer::store(std::int32_t result, const Field& field, std::span<const std::int32_t> entries) {
  state_->store(result, nodes_of({&field, 1})[0], entries);
}

}  // namespace kiln::element
