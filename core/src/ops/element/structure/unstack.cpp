// From the results backwards, each node learns which pieces of it are wanted. One that is wanted
// only in pieces that share no work is then recorded piece by piece: a gather picks them from its
// operands' pieces, point-wise code works on theirs, and a pass takes some rows of its matrix.
#include "ops/element/structure/unstack.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "ops/element/arithmetic.hpp"
#include "ops/element/simplify.hpp"
#include "ops/element/structure/block.hpp"

namespace kiln::element::structure {
namespace {

/// More pieces, or smaller ones, would leave too little for each pass or map to do.
constexpr std::size_t most_pieces = 12;
constexpr int least_piece = 4;

/// For the points of a piece of (outer, length, inner), its places along the axis, if every line
/// has the same.
std::optional<Indices> places_along(const Indices& points, int outer, int length, int inner) {
  const int count = static_cast<int>(points.size()) / outer / inner;
  if (count * outer * inner != std::ssize(points)) return std::nullopt;
  Indices places(count);
  for (int k = 0; k < count; ++k) places[k] = points[k * inner] / inner;
  for (int at = 0; at < std::ssize(points); ++at) {
    const int place = places[at / inner % count];
    if (place >= length || points[at] != (at / inner / count * length + place) * inner + at % inner)
      return std::nullopt;
  }
  return places;
}

class Unstacker {
 public:
  explicit Unstacker(const Graph& graph)
      : graph_(graph), pieces_(graph.nodes.size()), is_split_(graph.nodes.size()) {}

  Graph run() {
    find_stacks();
    for (const Store& store : graph_.stores) want(store.node, all_of(store.node));
    for (int number = static_cast<int>(graph_.nodes.size()); number-- > 0;) pass_wishes_on(number);
    for (int number = 0; number < std::ssize(graph_.nodes); ++number) record(number);
    for (const Store& store : graph_.stores)
      store_by_operands(store.result, piece(store.node, all_of(store.node)), store.index);
    return copy_.finish_like(graph_);
  }

 private:
  const Node& node(int number) const { return graph_.nodes[number]; }
  Indices all_of(int number) const { return index_run(0, node(number).points); }
  void want(int number, Indices points) { pieces_[number].emplace(std::move(points), -1); }
  int piece(int number, const Indices& points) const { return pieces_[number].at(points); }

  /// Point-wise code is worth splitting if its operands all fall apart at no cost.
  void find_stacks() {
    Indices uses(graph_.nodes.size());
    for (const Node& user : graph_.nodes) {
      for (const int operand : user.operands) ++uses[operand];
    }
    for (const Node& user : graph_.nodes) {
      const auto is_stack = [&](int operand) {
        return is_stack_[operand] && (uses[operand] == 1 || node(operand).op == Op::gather);
      };
      const auto falls_apart = [&](int operand) {
        return is_stack(operand) || node(operand).points == 1 || node(operand).operands.empty();
      };
      is_stack_.push_back(user.op == Op::gather || user.op == Op::pass ||
                          (std::ranges::any_of(user.operands, is_stack) &&
                           std::ranges::all_of(user.operands, falls_apart)));
    }
  }

  std::optional<Indices> rows_for(const Node& pass, const Indices& points) const {
    const int rows = graph_.matrices[pass.source].rows();
    return places_along(points, pass.points / rows / pass.inner, rows, pass.inner);
  }

  bool splits(int number) const {
    const Node& whole = node(number);
    if (whole.op == Op::gather) return true;
    if (!is_stack_[number] || pieces_[number].size() > most_pieces) return false;
    std::int64_t total = 0;
    for (const auto& [points, unused] : pieces_[number]) {
      const std::size_t size =
          whole.op == Op::pass ? rows_for(whole, points).value_or(Indices()).size() : points.size();
      if (size < least_piece || std::ssize(points) >= whole.points) return false;
      total += std::ssize(points);
    }
    return total <= whole.points;
  }

  void pass_wishes_on(int number) {
    const Node& whole = node(number);
    is_split_[number] = splits(number);
    for (const auto& [points, unused] : pieces_[number]) {
      if (whole.op == Op::gather) {
        for (auto& [operand, picks] : picks_of(graph_, whole, points)) want(operand, picks.points);
        continue;
      }
      for (const int operand : whole.operands) {
        const bool follows = is_split_[number] && whole.op != Op::pass && node(operand).points > 1;
        want(operand, follows ? points : all_of(operand));
      }
    }
  }

  void record(int number) {
    if (pieces_[number].empty()) return;
    const int whole = is_split_[number] ? -1 : record_piece(number, all_of(number));
    for (auto& [points, recorded] : pieces_[number])
      recorded = is_split_[number] ? record_piece(number, points)
                                   : copy_.gather(std::span(&whole, 1), points);
  }

  int record_piece(int number, const Indices& points) {
    Node part = node(number);
    if (part.op == Op::gather) return record_gather(part, points);
    if (part.op == Op::pass) {
      const Constant& matrix = graph_.matrices[part.source];
      const std::vector<double> no_slack(matrix.rows());
      const int operand = part.operands[0];
      return record_pass(Cutter(matrix, no_slack)
                             .cut(rows_for(part, points).value(), index_run(0, matrix.columns)),
                         part.inner, piece(operand, all_of(operand)));
    }
    for (std::int32_t& operand : part.operands)
      operand = piece(operand, node(operand).points > 1 ? points : all_of(operand));
    part.points = static_cast<int>(points.size());
    return copy_.add(std::move(part));
  }

  int record_gather(const Node& gather, const Indices& points) {
    Indices operands;
    Indices index(points.size());
    for (int next = 0; const auto& [operand, picks] : picks_of(graph_, gather, points)) {
      operands.push_back(piece(operand, picks.points));
      for (const int place : picks.places) index[place] = next++;
    }
    return copy_.gather(operands, index);
  }

  /// A matrix times a stack is the sum of its blocks of columns times the layers.
  int record_pass(const Constant& matrix, int inner, int operand) {
    const Node stack = copy_.graph().nodes[operand];
    const auto plain = [&] { return copy_.pass(copy_.matrix(matrix), inner, operand); };
    if (stack.op != Op::gather || stack.operands.size() > most_pieces) return plain();

    const int outer = stack.points / matrix.columns / inner;
    std::vector<std::pair<int, Indices>> layers;
    for (const auto& [layer, picks] : picks_of(copy_.graph(), stack, index_run(0, stack.points))) {
      std::optional<Indices> columns = places_along(picks.places, outer, matrix.columns, inner);
      if (!columns || columns->size() < least_piece ||
          picks.points != index_run(0, copy_.points(layer)))
        return plain();
      layers.emplace_back(layer, std::move(*columns));
    }
    const std::vector<double> no_slack(matrix.rows());
    Cutter cutter(matrix, no_slack);
    std::optional<int> sum;
    for (const auto& [layer, columns] : layers) {
      Constant block = cutter.cut(index_run(0, matrix.rows()), columns);
      const int term = copy_.pass(copy_.matrix(std::move(block)), inner, layer);
      sum = sum ? copy_.pointwise(Op::add, {*sum, term}) : term;
    }
    return sum.value();
  }

  /// Fields that a store only shuffles go straight to their entries.
  void store_by_operands(int result, int field, const Indices& entries) {
    const Node shuffle = copy_.graph().nodes[field];
    std::map<int, Indices> targets;
    if (shuffle.op == Op::gather && shuffle.points == std::ssize(entries)) {
      for (const auto& [operand, picks] :
           picks_of(copy_.graph(), shuffle, index_run(0, shuffle.points))) {
        Indices target(copy_.points(operand), -1);
        for (std::size_t i = 0; i < picks.points.size(); ++i)
          target[picks.points[i]] = entries[picks.places[i]];
        if (target.size() == picks.points.size() && std::ranges::min(target) >= 0)
          targets.emplace(operand, std::move(target));
      }
    }
    if (targets.size() < 2 || targets.size() < shuffle.operands.size())
      return copy_.store(result, field, entries);
    for (auto& [operand, target] : targets) copy_.store(result, operand, std::move(target));
  }

  const Graph& graph_;
  std::vector<std::map<Indices, int>> pieces_;  ///< By node, the points wanted and their new node.
  std::vector<bool> is_stack_;
  std::vector<bool> is_split_;
  Simplifier copy_;
};

}  // namespace

Graph unstacked(const Graph& graph) { return Unstacker(graph).run(); }

}  // namespace kiln::element::structure
