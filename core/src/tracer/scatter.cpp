// The compiler has only gathers. So the terms are laid out in layers, where layer k gathers the
// k-th value that each target receives, and the layers are added. Terms with no target in common
// share a layer: the transpose of three slices is one concatenation.
#include "tracer/scatter.hpp"

#include <algorithm>

namespace kiln::element {
namespace {

struct Scattered {
  Indices targets;
  Change change;
};

/// Adds up the points that have one target, as those of a broadcast value do.
Scattered with_distinct_targets(const Indices& targets, Change change) {
  std::map<int, Indices> points_by_target;
  for (int p = 0; p < std::ssize(targets); ++p) points_by_target[targets[p]].push_back(p);
  if (points_by_target.size() == targets.size()) return {targets, std::move(change)};

  Indices distinct;
  Constant sums{.columns = static_cast<std::int32_t>(targets.size())};
  for (const auto& [target, points] : points_by_target) {
    distinct.push_back(target);
    for (const int point : points) sums.append(point, 1);
    sums.end_row();
  }
  Tracer tracer = Tracer::of(change.field);
  change.field = distinct.size() == 1
                     ? sum(change.field)
                     : tracer.apply(std::array{record_matrix(tracer, sums)}, change.field);
  return {std::move(distinct), std::move(change)};
}

class Layers {
 public:
  Layers(const std::map<Indices, Change>& terms, int size) : sources_(size) {
    for (const auto& [targets, change] : terms)
      terms_.push_back(with_distinct_targets(targets, change));
    // The longest come first, so that one that reaches every target is a layer as it lies.
    std::ranges::stable_sort(terms_, std::greater(),
                             [](const Scattered& term) { return term.targets.size(); });
    for (int term = 0; term < std::ssize(terms_); ++term) {
      for (int point = 0; const int target : terms_[term].targets)
        sources_[target].push_back({term, point++});
    }
  }

  /// For each term, the targets that it is the first to reach. Last come those that none reaches.
  std::vector<Indices> groups() const {
    std::vector<Indices> all(terms_.size() + 1);
    for (int term = 0; term < std::ssize(terms_); ++term) {
      std::ranges::copy_if(terms_[term].targets, std::back_inserter(all[term]),
                           [&](int target) { return sources_[target][0].term == term; });
    }
    for (int target = 0; target < std::ssize(sources_); ++target) {
      if (sources_[target].empty()) all.back().push_back(target);
    }
    return all;
  }

  /// Some term reaches one of the wanted targets.
  Change sum_at(const Indices& wanted) const {
    std::size_t depth = 0;
    bool has_gaps = false;
    for (const int target : wanted) {
      depth = std::max(depth, sources_[target].size());
      has_gaps |= std::ranges::all_of(
          sources_[target], [&](Source source) { return terms_[source.term].change.has_gaps; });
    }
    Field total = layer(0, wanted);
    for (std::size_t k = 1; k < depth; ++k) total += layer(k, wanted);
    return {total, false, has_gaps};
  }

 private:
  struct Source {
    int term;
    int point;
  };

  Field layer(std::size_t number, const Indices& wanted) const {
    Tracer tracer = Tracer::of(terms_[0].change.field);
    std::vector<Field> fields{tracer.constant(0.0)};
    std::map<int, int> starts;
    int end = 1;
    Indices index(wanted.size());
    for (std::size_t p = 0; p < wanted.size(); ++p) {
      if (number >= sources_[wanted[p]].size()) continue;
      const auto [term, point] = sources_[wanted[p]][number];
      const auto [start, is_new] = starts.try_emplace(term, end);
      if (is_new) end += fields.emplace_back(terms_[term].change.value()).points();
      index[p] = start->second + point;
    }
    return tracer.gather(fields, index);
  }

  std::vector<Scattered> terms_;
  std::vector<std::vector<Source>> sources_;  ///< By target.
};

}  // namespace

void Scatter::add(Indices targets, const Change& change) {
  const auto [term, is_new] = terms_.try_emplace(std::move(targets), change);
  if (!is_new) term->second = term->second + change;
}

Change Scatter::collect(int points) const {
  const Indices all = index_run(0, points);
  if (terms_.size() == 1 && terms_.contains(all)) return terms_.at(all);
  return Layers(terms_, points).sum_at(all);
}

void Scatter::store(Tracer& tracer, int result, int entries) const {
  const Layers layers(terms_, entries);
  const std::vector<Indices> groups = layers.groups();
  for (const Indices& group : std::span(groups).first(groups.size() - 1)) {
    if (!group.empty()) tracer.store(result, layers.sum_at(group).value(), group);
  }
  for (std::span<const std::int32_t> unread = groups.back(); !unread.empty();) {
    const auto some = unread.first(std::min<std::size_t>(unread.size(), limits::points));
    tracer.store(result, tracer.constant(0.0), some);
    unread = unread.subspan(some.size());
  }
}

}  // namespace kiln::element
