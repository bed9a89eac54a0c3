#include "ops/element/structure.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ops/element/reference.hpp"
#include "ops/element/simplify.hpp"
#include "ops/element/structure/search.hpp"
#include "ops/element/structure/sums.hpp"
#include "ops/element/structure/unstack.hpp"

namespace kiln::element {
namespace structure {
namespace {

/// An order of passes that suits memory may make the fields on the way this much larger in all.
constexpr double tolerable_growth = 1.5;

/// The points of the fields between a product's factors, as a multiple of the operand's.
double growth_of(const Form& product, const Indices& order) {
  double total = 0;
  double points = 1;
  for (const int axis : order) {
    const Form& factor = product.factors[axis];
    if (factor.kind != Form::Kind::selection) total += points;
    points *= static_cast<double>(factor.rows) / factor.columns;
    if (factor.kind != Form::Kind::selection || points > 1) total += points;
  }
  return total;
}

/// A form acts along the middle axis of a field that is seen as (outer, columns, inner).
struct Axis {
  int outer = 1;
  int inner = 1;

  /// `at(o, k, i)` for each point of a field that has this length along the axis.
  template <class T>
  std::vector<T> table(int length, const auto& at) const {
    std::vector<T> values;
    values.reserve(outer * length * inner);
    for (int o = 0; o < outer; ++o) {
      for (int k = 0; k < length; ++k)
        for (int i = 0; i < inner; ++i) values.push_back(at(o, k, i));
    }
    return values;
  }
};

/// Records the nodes that apply a form.
class FormRecorder {
 public:
  FormRecorder(Simplifier& graph, bool slowest_first)
      : graph_(graph), slowest_first_(slowest_first) {}

  int record(const Form& form, int operand, Axis axis) {
    switch (form.kind) {
      case Form::Kind::plain:
        return graph_.pass(graph_.matrix(form.matrix), axis.inner, operand);
      case Form::Kind::selection:
        return record_selection(form.matrix, operand, axis);
      case Form::Kind::product:
        return record_product(form, operand, axis);
      default:
        return record_sum(form, operand, axis);
    }
  }

 private:
  /// A place along the axis in one of several fields. With no field, the value is zero.
  struct Source {
    int field = -1;
    int place = 0;
  };

  int gather_along(Axis axis, Indices operands, const std::vector<Source>& sources) {
    Indices starts{0};
    Indices lengths;
    for (const int operand : operands) {
      starts.push_back(starts.back() + graph_.points(operand));
      lengths.push_back(graph_.points(operand) / axis.outer / axis.inner);
    }
    operands.push_back(graph_.constant({0.0}));
    const auto at = [&](int o, int k, int i) {
      const auto [field, place] = sources[k];
      return field < 0 ? starts.back()
                       : starts[field] + (o * lengths[field] + place) * axis.inner + i;
    };
    return graph_.gather(operands, axis.table<std::int32_t>(static_cast<int>(sources.size()), at));
  }

  int record_selection(const Constant& matrix, int operand, Axis axis) {
    std::vector<Source> sources(matrix.rows());
    std::vector<double> weights(matrix.rows(), 1);
    for (int row = 0; row < matrix.rows(); ++row) {
      for_row(matrix, row, [&](int column, double value) {
        sources[row] = {0, column};
        weights[row] = value;
      });
    }
    const int selected = gather_along(axis, {operand}, sources);
    const auto weight = [&](int, int k, int) { return weights[k]; };
    return graph_.pointwise(Op::multiply,
                            {selected, graph_.constant(axis.table<double>(matrix.rows(), weight))});
  }

  int record_product(const Form& product, int operand, Axis axis) {
    const int count = static_cast<int>(product.factors.size());
    Indices order = slowest_first_ ? index_run(0, count) : index_run(count - 1, count, -1);
    const Indices cheapest = cheapest_order(product);
    if (growth_of(product, order) > tolerable_growth * growth_of(product, cheapest))
      order = cheapest;
    // A selection that makes more lines comes after the passes along them.
    std::ranges::stable_partition(order, [&](int k) {
      const Form& factor = product.factors[k];
      return factor.kind != Form::Kind::selection || factor.rows <= factor.columns;
    });

    Indices shape;
    for (const Form& factor : product.factors) shape.push_back(factor.columns);
    for (const int k : order) {
      Axis along = axis;
      for (int other = 0; other < count; ++other) {
        if (other != k) (other < k ? along.outer : along.inner) *= shape[other];
      }
      operand = record(product.factors[k], operand, along);
      shape[k] = product.factors[k].rows;
    }
    return operand;
  }

  /// Parts that share no row are laid into one term, and the terms are added.
  int record_sum(const Form& sum, int operand, Axis axis) {
    Indices results;
    std::vector<std::vector<Source>> terms(1, std::vector<Source>(sum.rows));
    for (const Part& part : sum.parts) {
      std::vector<Source> columns;
      columns.reserve(part.columns.size());
      for (const int column : part.columns) columns.push_back({0, column});

      auto term = std::ranges::find_if(terms, [&](const std::vector<Source>& sources) {
        return std::ranges::all_of(part.rows, [&](int row) { return sources[row].field < 0; });
      });
      if (term == terms.end()) term = terms.emplace(term, sum.rows);
      for (int i = 0; i < part.form.rows; ++i)
        (*term)[part.rows[i]] = {static_cast<int>(results.size()), i};
      results.push_back(record(part.form, gather_along(axis, {operand}, columns), axis));
    }

    int total = gather_along(axis, results, terms[0]);
    for (const std::vector<Source>& term : std::span(terms).subspan(1))
      total = graph_.pointwise(Op::add, {total, gather_along(axis, results, term)});
    return total;
  }

  Simplifier& graph_;
  bool slowest_first_;
};

Graph with_passes(const Graph& graph, double tolerance) {
  Search search;
  std::map<Indices, Form> forms;
  const auto form_for = [&](const Indices& matrices) -> const Form& {
    if (!forms.contains(matrices)) {
      std::vector<Form> factors;  // Their errors add up, so they share the tolerance.
      for (const int matrix : matrices) {
        factors.push_back(
            search.find(graph.matrices[matrix], tolerance / static_cast<double>(matrices.size())));
      }
      forms.emplace(matrices, product_of(std::move(factors)));
    }
    return forms.at(matrices);
  };

  Simplifier copy;
  std::vector<bool> follows_product;
  return copy.copy_of(graph, [&](Node node, int number) {
    const bool follows = std::ranges::any_of(graph.nodes[number].operands,
                                             [&](int operand) { return follows_product[operand]; });
    follows_product.push_back(follows || node.op == Op::apply || node.op == Op::pass);
    if (node.op != Op::apply) return copy.add(std::move(node));
    return FormRecorder(copy, !follows).record(form_for(node.index), node.operands[0], {});
  });
}

}  // namespace
}  // namespace structure

Graph find_structure(const Graph& graph, DType dtype) {
  return structure::with_gathered_sums(
      structure::unstacked(structure::with_passes(graph, matrix_slack * epsilon_of(dtype))));
}

}  // namespace kiln::element
