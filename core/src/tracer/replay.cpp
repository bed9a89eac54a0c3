#include "tracer/replay.hpp"

#include "fail.hpp"
#include "ops/element/structure/block.hpp"
#include "runtime/state.hpp"

namespace kiln::element {

int record_matrix(Tracer& tracer, const Constant& matrix) {
  return tracer.matrix(matrix.columns, matrix.row_starts, matrix.entry_columns,
                       matrix.entry_values);
}

Field widened(const Field& field, int points) {
  return field.points() == points ? field : gather(field, index_run(0, points, 0));
}

std::vector<Field> operands_of(const Node& node, std::span<const Field> fields) {
  std::vector<Field> operands;
  operands.reserve(node.operands.size());
  for (const int operand : node.operands) operands.push_back(fields[operand]);
  return operands;
}

Field Replay::record(const Node& node, std::span<const Field> fields, const Read& read) {
  switch (node.op) {
    case Op::input:
    case Op::scalar: {
      const Field field = read(node.source, node.op == Op::input ? node.index : index_run(0, 1));
      if (field.points() != node.points && field.points() != 1) {
        reject("{} entries of {} are wanted, but the field for them has {} points", node.points,
               quote(graph_.arguments[node.source].name), field.points());
      }
      return widened(field, node.points);
    }
    case Op::constant:
      return tracer_.constant(node.values);
    case Op::gather:
      return tracer_.gather(operands_of(node, fields), node.index);
    case Op::apply:
      return product(node, fields[node.operands[0]]);
    default:
      return tracer_.pointwise(name_of(node.op), operands_of(node, fields));
  }
}

Field Replay::product(const Node& node, const Field& field, bool is_transposed) {
  Indices factors;
  for (const int factor : node.index) {
    const auto [known, is_new] = matrices_.try_emplace({factor, is_transposed});
    const Constant& matrix = graph_.matrices[factor];
    if (is_new)
      known->second =
          record_matrix(tracer_, is_transposed ? structure::transposed(matrix) : matrix);
    factors.push_back(known->second);
  }
  return tracer_.apply(factors, field);
}

void replay(const Function& f, Tracer& tracer, const Read& read, const Write& write) {
  const Graph& graph = *state_of(f);
  Replay copy(graph, tracer);
  std::vector<Field> fields;
  fields.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) fields.push_back(copy.record(node, fields, read));
  for (const Store& store : graph.stores) write(store.result, fields[store.node], store.index);
}

}  // namespace kiln::element
