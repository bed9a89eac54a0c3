#include "ops/element/structure/sums.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "ops/element/simplify.hpp"
#include "ops/element/structure/block.hpp"

namespace kiln::element::structure {
namespace {

/// A sum of more terms stays as it is, which bounds the time.
constexpr std::size_t most_terms = 32;

class SumGatherer {
 public:
  explicit SumGatherer(const Graph& graph) : graph_(graph), uses_(uses_in(graph)) {}

  Graph run() {
    return copy_.copy_of(graph_, [&](Node node, int number) {
      const int recorded = record(std::move(node));
      const bool is_private = uses_[number] == 1 && !is_private_.contains(recorded);
      is_private_[recorded] = is_private;
      return recorded;
    });
  }

 private:
  const Node& node(int number) const { return copy_.graph().nodes[number]; }
  /// Only its sum uses it, which may therefore take it apart.
  bool is_private(int number) const {
    return !is_private_.contains(number) || is_private_.at(number);
  }

  /// Equal for passes along the same lines, and empty for all else.
  std::optional<std::tuple<int, int, int>> lines_of(int term) const {
    const Node& pass = node(term);
    if (pass.op != Op::pass || !is_private(term)) return std::nullopt;
    return std::tuple(pass.points, copy_.graph().matrices[pass.source].rows(), pass.inner);
  }

  bool have_one_matrix(int x, int y) const {
    return lines_of(x) && lines_of(x) == lines_of(y) && node(x).source == node(y).source;
  }

  int combine(Op op, int x, int y) {
    if (!have_one_matrix(x, y)) return copy_.pointwise(op, {x, y});
    const Node first = node(x);
    return copy_.pass(first.source, first.inner,
                      copy_.pointwise(op, {first.operands[0], node(y).operands[0]}));
  }

  Indices terms_of(const Node& sum) const {
    Indices terms = sum.operands;
    for (std::size_t i = 0; i < terms.size() && terms.size() <= most_terms;) {
      const Node& term = node(terms[i]);
      if (term.op == Op::add && term.points == sum.points && is_private(terms[i])) {
        terms[i] = term.operands[0];
        terms.insert(terms.begin() + static_cast<std::ptrdiff_t>(i) + 1, term.operands[1]);
      } else {
        ++i;
      }
    }
    return terms;
  }

  int add_up(const Indices& terms) {
    int sum = terms[0];
    for (const int term : std::span(terms).subspan(1)) sum = combine(Op::add, sum, term);
    return sum;
  }

  int record(Node sum) {
    if (sum.op == Op::subtract) return combine(sum.op, sum.operands[0], sum.operands[1]);
    if (sum.op != Op::add) return copy_.add(std::move(sum));

    const Indices terms = terms_of(sum);
    std::vector<Indices> groups;
    for (const int term : terms) {
      const auto group = std::ranges::find_if(groups, [&](const Indices& others) {
        return lines_of(term) && lines_of(term) == lines_of(others[0]);
      });
      if (group == groups.end()) {
        groups.push_back({term});
        continue;
      }
      const auto twin =
          std::ranges::find_if(*group, [&](int x) { return have_one_matrix(x, term); });
      if (twin == group->end()) {
        group->push_back(term);
      } else {
        *twin = combine(Op::add, *twin, term);
      }
    }
    if (groups.size() == terms.size() || terms.size() > most_terms)
      return copy_.add(std::move(sum));
    Indices parts;
    for (const Indices& group : groups) parts.push_back(add_up(group));
    return add_up(parts);
  }

  const Graph& graph_;
  Indices uses_;
  Simplifier copy_;
  std::map<int, bool> is_private_;  ///< By new node, for those that stand for an old one.
};

}  // namespace

Graph with_gathered_sums(const Graph& graph) { return SumGatherer(graph).run(); }

}  // namespace kiln::element::structure
