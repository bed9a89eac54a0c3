// Both derivatives record the function again, and add a linear map to it: a gather and a product
// are their own derivatives, and a point-wise node has a rule. `jvp` goes through that map from the
// arguments to the results, and `vjp` through its transpose. Finishing drops the values that
// neither needs, so the derivative of a linear function is only that function again.
#include "kiln/derivatives.hpp"

#include <algorithm>

#include "fail.hpp"
#include "ops/element/arithmetic.hpp"
#include "runtime/state.hpp"
#include "tracer/graph_builder.hpp"
#include "tracer/scatter.hpp"

namespace kiln::element {
namespace {

std::vector<bool> are_seeded(const std::vector<Seed>& seeds, const std::vector<Port>& ports,
                             std::string_view kind) {
  if (seeds.size() != ports.size()) {
    reject("the function has {} {}{}, and each needs a seed, but there are {}", ports.size(), kind,
           ports.size() == 1 ? "" : "s", seeds.size());
  }
  std::vector<bool> flags;
  for (const Seed seed : seeds) {
    if (seed > Seed::scalar) reject("{} is not a seed", static_cast<int>(seed));
    flags.push_back(seed != Seed::none);
  }
  return flags;
}

class Forward {
 public:
  Forward(const Graph& graph, const std::vector<Seed>& seeds)
      : graph_(graph),
        linear_(graph, "jvp", are_seeded(seeds, graph.arguments, "argument"),
                std::vector(graph.results.size(), true)) {
    for (std::size_t k = 0; k < seeds.size(); ++k)
      arguments_.push_back(linear_.declare_seed(seeds[k], "tangent", graph.arguments[k]));
  }

  Function record() {
    for (int number = 0; number < std::ssize(graph_.nodes); ++number) {
      if (!linear_.varies(number)) {
        tangents_.push_back({linear_.tracer().constant(0.0)});
        continue;
      }
      // A tangent needs no care for gaps: where it is ignored, a gate further on drops it.
      const Change change = tangent_of(number);
      tangents_.push_back({widened(change.field, graph_.nodes[number].points), change.is_negated});
    }
    for (const Port& port : graph_.results) linear_.declare_result("tangent", port);
    for (const Store& store : graph_.stores)
      linear_.tracer().store(store.result, tangents_[store.node].value(), store.index);
    return linear_.tracer().finish();
  }

 private:
  Change tangent_of(int number) {
    const Node& node = graph_.nodes[number];
    switch (node.op) {
      case Op::input:
        return {arguments_[node.source](node.index)};
      case Op::scalar:
        return {arguments_[node.source](index_run(0, 1))};
      case Op::gather: {
        std::vector<Field> operands;
        operands.reserve(node.operands.size());
        for (const int operand : node.operands)
          operands.push_back(widened(tangents_[operand].value(), graph_.nodes[operand].points));
        return {linear_.tracer().gather(operands, node.index)};
      }
      case Op::apply: {
        const Change& operand = tangents_[node.operands[0]];
        return {linear_.replay().product(node, operand.field), operand.is_negated};
      }
      default:
        return by_rule(node, linear_.rule(number));
    }
  }

  Change by_rule(const Node& node, const Rule& rule) const {
    const auto tangent = [&](const Slope& slope) {
      return tangents_[node.operands[slope.operand]];
    };
    const Slope& first = rule.slopes.front();
    const Slope& last = rule.slopes.back();
    if (rule.slopes.size() == 1) return tangent(first).through(first).scaled(rule.common);
    // One gate opens where the other closes, so there is nothing to add.
    if (node.op == Op::where && first.gate)
      return {where(first.gate->condition, tangent(first).value(), tangent(last).value())};
    return (tangent(first).through(first) + tangent(last).through(last)).scaled(rule.common);
  }

  const Graph& graph_;
  Linearisation linear_;
  std::vector<Entries> arguments_;
  std::vector<Change> tangents_;  ///< By node. One that does not vary has a 0, which no rule reads.
};

std::vector<bool> are_listed(const Indices& arguments, const Graph& graph) {
  if (arguments.empty()) reject("there must be an argument that varies");
  std::vector<bool> flags(graph.arguments.size());
  for (const int argument : arguments) {
    check_index(argument, std::ssize(flags), "argument");
    if (flags[argument]) reject("{} is listed twice", quote(graph.arguments[argument].name));
    flags[argument] = true;
  }
  return flags;
}

class Reverse {
 public:
  Reverse(const Graph& graph, const std::vector<Seed>& seeds, const Indices& arguments)
      : graph_(graph),
        listed_(arguments),
        linear_(graph, "vjp", are_listed(arguments, graph),
                are_seeded(seeds, graph.results, "result")),
        of_nodes_(graph.nodes.size()),
        of_arguments_(graph.arguments.size()) {
    for (std::size_t k = 0; k < seeds.size(); ++k)
      results_.push_back(linear_.declare_seed(seeds[k], "cotangent", graph.results[k]));
  }

  Function record() {
    for (const Store& store : graph_.stores) {
      if (results_[store.result] && linear_.varies(store.node))
        give(store.node, {results_[store.result](store.index)});
    }
    for (int number = static_cast<int>(graph_.nodes.size()); number-- > 0;) {
      if (!of_nodes_[number].empty())
        pass_on(number, of_nodes_[number].collect(graph_.nodes[number].points));
    }
    for (const int argument : listed_) {
      const Port& port = graph_.arguments[argument];
      of_arguments_[argument].store(linear_.tracer(), linear_.declare_result("cotangent", port),
                                    static_cast<int>(entries_of(port.shape)));
    }
    return linear_.tracer().finish();
  }

 private:
  /// Point by point. A node of one point stood for all of them, and so gets their sum.
  void give(int node, const Change& change) {
    const int step = graph_.nodes[node].points == 1 ? 0 : 1;
    of_nodes_[node].add(index_run(0, change.field.points(), step), change);
  }

  void pass_on(int number, const Change& cotangent) {
    const Node& node = graph_.nodes[number];
    switch (node.op) {
      case Op::input:
        return of_arguments_[node.source].add(node.index, cotangent);
      case Op::scalar:
        return of_arguments_[node.source].add({0}, cotangent);
      case Op::gather:
        return pass_through_gather(node, cotangent);
      case Op::apply:
        return give(node.operands[0],
                    {linear_.replay().product(node, cotangent.field, /*is_transposed=*/true),
                     cotangent.is_negated, cotangent.has_gaps || ignores_points(node)});
      default: {
        const Rule rule = linear_.rule(number);
        const Change scaled = cotangent.scaled(rule.common);
        for (const Slope& slope : rule.slopes)
          give(node.operands[slope.operand], scaled.through(slope));
      }
    }
  }

  void pass_through_gather(const Node& node, const Change& cotangent) {
    for (auto& [operand, picks] : picks_of(graph_, node, index_run(0, node.points))) {
      if (!linear_.varies(operand)) continue;
      of_nodes_[operand].add(std::move(picks.points), {gather(cotangent.field, picks.places),
                                                       cotangent.is_negated, cotangent.has_gaps});
    }
  }

  /// Whether a product's matrix has a column of zeros.
  bool ignores_points(const Node& product) const {
    return std::ranges::any_of(product.index, [&](int factor) {
      const Constant& matrix = graph_.matrices[factor];
      std::vector<bool> is_used(matrix.columns);
      for (const int column : matrix.entry_columns) is_used[column] = true;
      return std::count(is_used.begin(), is_used.end(), false) > 0;
    });
  }

  const Graph& graph_;
  const Indices& listed_;
  Linearisation linear_;
  std::vector<Entries> results_;
  std::vector<Scatter> of_nodes_;  ///< The terms of each one's cotangent.
  std::vector<Scatter> of_arguments_;
};

/// A derivative has more arrays and fields than its function, and so may be past a limit.
Function naming_the_derivative(std::string_view kind, const Function& f, const auto& record) {
  try {
    return record();
  } catch (const Error& error) {
    fail(error.status(), "in the {} of {}, {}", kind, quote(f.name()), error.what());
  }
}

}  // namespace

Function jvp(const Function& f, const std::vector<Seed>& tangents) {
  return naming_the_derivative("jvp", f, [&] { return Forward(*state_of(f), tangents).record(); });
}

Function vjp(const Function& f, const std::vector<Seed>& cotangents, const Indices& arguments) {
  return naming_the_derivative(
      "vjp", f, [&] { return Reverse(*state_of(f), cotangents, arguments).record(); });
}

}  // namespace kiln::element
