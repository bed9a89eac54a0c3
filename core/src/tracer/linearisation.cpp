#include "tracer/linearisation.hpp"

#include <algorithm>
#include <cmath>

#include "fail.hpp"

namespace kiln::element {
namespace {

bool is_constant_with(const Node& node, const auto& holds) {
  return node.op == Op::constant && std::ranges::all_of(node.values, holds);
}

/// By node, whether it is a sum of squares, with weights that are not negative.
std::vector<bool> sums_of_squares_in(const Graph& graph) {
  const auto is_weight = [](double value) { return value >= 0; };
  const auto has_weights = [&](int matrix) {
    return std::ranges::all_of(graph.matrices[matrix].entry_values, is_weight);
  };
  std::vector<bool> found;
  for (const Node& node : graph.nodes) {
    const bool of_squares = std::ranges::all_of(node.operands, [&](int k) { return found[k]; });
    const bool is_product = node.op == Op::multiply;
    found.push_back(
        is_constant_with(node, is_weight) || (is_product && node.operands[0] == node.operands[1]) ||
        (of_squares &&
         (is_product || node.op == Op::add || node.op == Op::divide || node.op == Op::gather ||
          (node.op == Op::apply && std::ranges::all_of(node.index, has_weights)))));
  }
  return found;
}

/// By node, whether its last bit may decide on which side of a jump the function is.
std::vector<bool> deciders_in(const Graph& graph) {
  std::vector<bool> decides(graph.nodes.size());
  for (std::size_t i = decides.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    for (int k = 0; k < std::ssize(node.operands); ++k) {
      if (decides[i] || !has_slope(node.op, k) || node.op == Op::fmod)
        decides[node.operands[k]] = true;
    }
  }
  return decides;
}

/// The last step on some way from an argument to a node.
struct Jump {
  int argument = -1;
  std::optional<Op> step{};
};

[[noreturn]] void reject_jump(const Graph& graph, int argument, Op step) {
  const bool compares = step >= Op::less && step <= Op::not_equal;
  reject(
      "the results depend on {} only through {}, which has no derivative: it is constant between "
      "its jumps. Differentiate by another argument, or write a smooth function there",
      quote(graph.arguments[argument].name), compares ? "a comparison" : name_of(step));
}

}  // namespace

Change Change::scaled(const std::optional<Factor>& factor) const {
  if (!factor) return *this;
  const Field product = field * factor->field;
  const bool keeps_zeros =
      factor->range == Factor::Range::steep || (has_gaps && factor->range != Factor::Range::finite);
  return {keeps_zeros ? where(field, product, 0) : product, is_negated, has_gaps};
}

Change Change::through(const Slope& slope) const {
  Change change = scaled(slope.factor);
  change.is_negated = is_negated != slope.is_negated;
  if (slope.gate) {
    const auto& [condition, opens_if] = *slope.gate;
    change.field = opens_if ? where(condition, change.field, 0) : where(condition, 0, change.field);
    change.has_gaps = true;
  }
  return change;
}

Change operator+(const Change& x, const Change& y) {
  const bool has_gaps = x.has_gaps && y.has_gaps;
  if (x.is_negated == y.is_negated) return {x.field + y.field, x.is_negated, has_gaps};
  return {x.is_negated ? y.field - x.field : x.field - y.field, false, has_gaps};
}

Linearisation::Linearisation(const Graph& graph, std::string_view kind,
                             const std::vector<bool>& is_varied, const std::vector<bool>& is_wanted)
    : graph_(graph),
      tracer_(fmt::format("{} of {}", kind, graph.name)),
      replay_(graph, tracer_),
      are_squares_(sums_of_squares_in(graph)) {
  find_what_varies(is_varied, is_wanted);
  record_values();
}

void Linearisation::find_what_varies(const std::vector<bool>& is_varied,
                                     const std::vector<bool>& is_wanted) {
  std::vector<Jump> jumps;
  for (const Node& node : graph_.nodes) {
    bool has_tangent = (node.op == Op::input || node.op == Op::scalar) && is_varied[node.source];
    Jump jump{has_tangent ? node.source : -1};
    for (int k = 0; k < std::ssize(node.operands) && !has_tangent; ++k) {
      const int operand = node.operands[k];
      if (jumps[operand].argument >= 0) jump = jumps[operand];
      has_tangent = varies_[operand] && has_slope(node.op, k);
      if (varies_[operand] && !has_tangent) jump.step = node.op;
    }
    varies_.push_back(has_tangent);
    jumps.push_back(jump);
  }

  Jump last;
  for (const Store& store : graph_.stores) {
    if (!is_wanted[store.result]) continue;
    if (varies_[store.node]) return;
    if (jumps[store.node].step) last = jumps[store.node];
  }
  if (last.step) reject_jump(graph_, last.argument, *last.step);
}

void Linearisation::record_values() {
  std::vector<Entries> arguments;
  for (const Port& port : graph_.arguments) {
    names_.push_back(port.name);
    arguments.push_back(declare(port));
  }
  const Read read = [&](int argument, std::span<const std::int32_t> entries) {
    return arguments[argument](entries);
  };
  const std::vector<bool> decides = deciders_in(graph_);
  for (std::size_t i = 0; i < graph_.nodes.size(); ++i) {
    const Node& node = graph_.nodes[i];
    const bool shares_reciprocal = node.op == Op::divide && varies_[i] && !decides[i];
    values_.push_back(shares_reciprocal
                          ? values_[node.operands[0]] * (1 / values_[node.operands[1]])
                          : replay_.record(node, values_, read));
  }
}

Rule Linearisation::rule(int number) const {
  const Node& node = graph_.nodes[number];
  Rule rule = rule_for(node.op, operands_of(node, values_), values_[number]);
  std::erase_if(rule.slopes, [&](const Slope& s) { return !varies_[node.operands[s.operand]]; });

  const bool is_root = node.op == Op::sqrt || node.op == Op::cbrt || node.op == Op::power;
  for (Slope& slope : rule.slopes) {
    if (!slope.factor) continue;
    // The root of a sum of squares is a norm, which at 0 has a kink like that of `absolute`.
    if (is_root && slope.operand == 0 && are_squares_[node.operands[0]])
      slope.factor = Factor{where(values_[node.operands[0]], slope.factor->field, 0)};
    if (node.op == Op::multiply && is_constant_with(graph_.nodes[node.operands[1 - slope.operand]],
                                                    [](double x) { return std::isfinite(x); }))
      slope.factor->range = Factor::Range::finite;
  }
  return rule;
}

Entries Linearisation::declare(const Port& port) {
  const int number = arguments_++;
  if (port.is_scalar) {
    return [field = tracer_.scalar(port.name)](std::span<const std::int32_t> entries) {
      return widened(field, static_cast<int>(entries.size()));
    };
  }
  tracer_.array(port.name, port.shape);
  return [this, number](std::span<const std::int32_t> entries) {
    return tracer_.input(number, entries);
  };
}

/// A second derivative has two tangents of one argument.
std::string Linearisation::new_name(std::string_view role, const Port& port) {
  std::string name = fmt::format("{} of {}", role, port.name);
  while (std::ranges::count(names_, name) > 0) name += '\'';
  return names_.emplace_back(name);
}

Entries Linearisation::declare_seed(Seed seed, std::string_view role, const Port& port) {
  if (seed == Seed::none) return {};
  if (seed == Seed::array) return declare({new_name(role, port), port.shape});
  return declare({.name = new_name(role, port), .is_scalar = true});
}

int Linearisation::declare_result(std::string_view role, const Port& port) {
  return tracer_.declare_result(new_name(role, port), port.shape);
}

}  // namespace kiln::element
