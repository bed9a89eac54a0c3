// Writes an element function as a reduction's term. Its fields have few points, each a value.
#include <algorithm>

#include "codegen/recording.hpp"
#include "fail.hpp"
#include "kiln/builder.hpp"
#include "ops/element/arithmetic.hpp"
#include "ops/element/compiler/pointwise.hpp"
#include "ops/element/task.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

using builder::Value;

/// A kernel has a copy of the term for each element that a thread loads in a turn.
constexpr std::int64_t most_term_flops = 4096;

void check_is_term(const element::Graph& graph) {
  if (graph.results.size() != 1)
    reject("a term gives one value, but this one has {} results", graph.results.size());
  for (const auto* ports : {&graph.arguments, &graph.results}) {
    for (const element::Port& port : *ports) {
      if (const std::int64_t entries = element::entries_of(port.shape); entries != 1)
        reject("a term takes and gives single values, but {} has {}", element::quote(port.name),
               entries);
    }
  }
  if (const std::int64_t flops = element::flops_in(graph); flops > most_term_flops)
    reject("the term takes {} flops, but the limit is {}", flops, most_term_flops);
}

class TermWriter {
 public:
  TermWriter(const element::Graph& graph, const builder::FieldArray& elements,
             const builder::FieldArray& scalars)
      : graph_(graph), like_(elements[0]), real_(like_.type().scalar) {
    for (int inputs = 0, numbers = 0; const element::Port& port : graph.arguments)
      arguments_.push_back(port.is_scalar ? scalars[numbers++].get() : elements[inputs++].get());
  }

  Value write() {
    for (const element::Node& node : graph_.nodes) fields_.push_back(points_of(node));
    return at(graph_.stores[0].node, 0);
  }

 private:
  using Points = std::vector<Value>;

  Value at(int node, int point) const {
    const Points& field = fields_[node];
    return element::compiler::as_real(field[field.size() == 1 ? 0 : point], real_);
  }

  Value number(double value) const {
    detail::Recording& recording = detail::Recording::of({like_}, "a term");
    return recording.emit(ir::Op::move, {real_}, {recording.use(value, {real_})});
  }

  Points points_of(const element::Node& node) const {
    using element::Op;
    Points points;
    if (node.op == Op::input || node.op == Op::scalar) {
      points.assign(node.points, arguments_[node.source]);
    } else if (node.op == Op::constant) {
      for (const double value : node.values) points.push_back(number(value));
    } else if (node.op == Op::gather) {
      for (const auto [from, point] : picked_points(graph_, node.operands, node.index))
        points.push_back(at(from, point));
    } else if (node.op == Op::apply) {
      const int operand = node.operands[0];
      for (int p = 0; p < graph_.nodes[operand].points; ++p) points.push_back(at(operand, p));
      for (const element::AxisProduct& product : products_of(graph_, node))
        points = multiplied(product, points);
    } else {
      for (int p = 0; p < node.points; ++p) {
        Points operands;
        for (const int operand : node.operands) operands.push_back(at(operand, p));
        points.push_back(element::compiler::write_pointwise(node.op, operands, real_));
      }
    }
    return points;
  }

  Points multiplied(const element::AxisProduct& product, const Points& field) const {
    const auto& [matrix, outer, inner] = product;
    Points result(outer * matrix->rows() * inner, number(0));
    for (int p = 0; p < std::ssize(result); ++p) {
      const int row = p / inner % matrix->rows();
      const int line = p / inner / matrix->rows() * matrix->columns * inner + p % inner;
      for (int k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; ++k)
        result[p] =
            fma(matrix->entry_values[k], field[line + matrix->entry_columns[k] * inner], result[p]);
    }
    return result;
  }

  const element::Graph& graph_;
  Value like_;
  builder::Scalar real_;
  Points arguments_;
  std::vector<Points> fields_;
};

}  // namespace

Term term_of(const element::Function& function, DType dtype) {
  const element::Graph& graph = *state_of(function);
  check_is_term(graph);
  const auto scalars =
      static_cast<int>(std::ranges::count(graph.arguments, true, &element::Port::is_scalar));
  return builder::make_term(dtype, static_cast<int>(graph.arguments.size()) - scalars, scalars,
                            [&](const auto& elements, const auto& numbers) {
                              return TermWriter(graph, elements, numbers).write();
                            });
}

}  // namespace kiln
