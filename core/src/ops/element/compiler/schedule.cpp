// A beam search over sequences of stages. A stage is an arrangement, with all the steps that can
// then run in it, or with all but those that another arrangement might suit better.
#include "ops/element/compiler/schedule.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "fail.hpp"
#include "ops/element/compiler/costs.hpp"

namespace kiln::element::compiler {
namespace {

/// The steps that a stage takes, of those that it could.
enum class Appetite { all, no_global_memory, products_only };

constexpr int not_placed = -1;
constexpr int staged_ahead = -2;

struct Draft {
  std::vector<Stage> stages;
  Indices stage_of_step;
  std::vector<bool> is_stored;  ///< By node.
  std::vector<Effort> efforts{};
  int footprint = 0;  ///< The most points that it has held at once.
  double cost = 0;
  double least_cost = 0;  ///< Of the steps that it has placed.
  int steps_left = 0;

  bool has_placed(int step) const { return stage_of_step[step] != not_placed; }
  double waste() const { return cost / (1 + least_cost); }
};

class Scheduler {
 public:
  Scheduler(const Steps& steps, const Options& options, const std::optional<Core>& core)
      : steps_(steps), options_(options), core_(core), costs_(steps, options, core_) {
    for (int step = 0; step < steps.size(); ++step) offer_arrangements(steps[step]);
    offer_sheets();
  }

  /// The stages and their cost.
  std::pair<std::vector<Stage>, double> run() {
    // The search's time grows with the square of the steps, so a large graph has a narrow beam.
    const auto beam_width = static_cast<std::size_t>(std::clamp(4000 / steps_.size(), 1, 16));
    std::optional<Draft> best;
    for (std::vector<Draft> beam{first_draft()}; !beam.empty();) {
      std::map<std::vector<bool>, Draft> cheapest;  // By the steps that are placed.
      for (const Draft& draft : beam) extend(draft, cheapest);
      beam.clear();
      for (auto& [placed, draft] : cheapest) {
        if (best && draft.cost >= best->cost) continue;
        if (draft.steps_left == 0) {
          best = std::move(draft);
        } else {
          beam.push_back(std::move(draft));
        }
      }
      std::ranges::stable_sort(beam, {}, &Draft::waste);
      if (beam.size() > beam_width) beam.resize(beam_width);
    }
    if (!best) fail(Status::failed, "found no order for the function's steps");
    return {with_loads_ahead(*best), best->cost};
  }

 private:
  /// To ask for tiles is to ask for matrix cores.
  bool runs_in_code(const Step& step) const {
    return step.fits_code && !(options_.tiles && step.suits_cores);
  }

  void offer_arrangements(const Step& step) {
    using enum Arrangement::Kind;
    if (step.kind != Step::Kind::product || step.needs_table()) {
      arrangements_.insert({points, step.points});
      return;
    }
    const Pass pass = steps_.pass(step.nodes[0]);
    if (runs_in_code(step)) arrangements_.insert({lines, pass.outer, pass.inner});
    if (!step.suits_cores) return;
    const int parts = ceil_div(pass.matrix.rows(), core_.value().tile_places());
    arrangements_.insert({core_tiles, pass.outer, pass.inner, parts});
    if (!options_.tiles) arrangements_.insert({core_lines, pass.outer, pass.inner});
  }

  /// A thread that has a sheet, which is a plane or all of a small element, can run passes along
  /// several axes.
  void offer_sheets() {
    std::vector<Arrangement> sheets;
    for (const Arrangement& a : arrangements_) {
      for (const Arrangement& b : arrangements_) {
        if (a.kind == Arrangement::Kind::lines && b.kind == a.kind && options_.span > 0)
          sheets.push_back({a.kind, std::gcd(a.outer, b.outer), std::gcd(a.inner, b.inner)});
      }
    }
    for (const Arrangement& sheet : sheets) {
      if (arrangements_.insert(sheet).second) sheets_.insert(sheet);
    }
  }

  bool fits(const Step& step, const Arrangement& arrangement) const {
    constexpr int most_slots = 64;
    if (step.points == 1 && step.kind != Step::Kind::product) return arrangement.is_solitary();
    if (step.points % arrangement.lines() != 0) return false;
    const int length = step.points / arrangement.lines();
    if (arrangement.kind == Arrangement::Kind::points)
      return length == 1 && (step.kind != Step::Kind::product || step.needs_table());
    if (arrangement.kind == Arrangement::Kind::core_tiles &&
        ceil_div(length, core_.value().tile_places()) != arrangement.parts)
      return false;
    const int most = sheets_.contains(arrangement) ? options_.span : most_slots;
    if (arrangement.slots(step.points, core_) > most) return false;
    if (step.kind != Step::Kind::product) return true;

    const Pass pass = steps_.pass(step.nodes[0]);
    if (step.needs_table()) return false;
    if (arrangement.uses_cores())
      return pass.outer == arrangement.outer && pass.inner == arrangement.inner &&
             pass.matrix.columns > 1;
    return runs_in_code(step) && pass.outer % arrangement.outer == 0 &&
           pass.inner % arrangement.inner == 0 &&
           arrangement.slots(steps_.node(pass.operand).points, core_) <= most;
  }

  /// An input that is picked from must be in shared memory, and may as well start on its way early.
  bool is_copied_ahead(const Step& step, const std::set<int>& picked) const {
    if (step.kind != Step::Kind::load || step.points == 1) return false;
    const Layout& layout = steps_.task().layouts[steps_.array_of(step)];
    if (layout.is_indexed()) return false;
    return picked.contains(step.nodes[0]) ||
           (options_.staged && layout.kind != Layout::Kind::shared);
  }

  Draft first_draft() const {
    std::set<int> picked;
    for (int number = 0; number < steps_.size(); ++number)
      picked.insert(steps_[number].picks.begin(), steps_[number].picks.end());
    Draft draft{.stages = {},
                .stage_of_step = Indices(steps_.size(), not_placed),
                .is_stored = std::vector<bool>(steps_.task().graph.nodes.size())};
    for (int number = 0; number < steps_.size(); ++number) {
      if (is_copied_ahead(steps_[number], picked)) {
        draft.stage_of_step[number] = staged_ahead;
      } else {
        ++draft.steps_left;
      }
    }
    return draft;
  }

  /// The steps of the next stage, in order.
  Indices take(const Draft& draft, const Arrangement& arrangement, Appetite appetite) const {
    constexpr int deepest = 64;  // Of steps that wait for each other. The generator recurses on it.
    Indices depth(steps_.size());  // Above 0 for those that are taken.
    const auto likes = [&](const Step& step) {
      return fits(step, arrangement) &&
             (appetite == Appetite::all || step.kind == Step::Kind::product ||
              step.is_sum_of_products ||
              (appetite == Appetite::no_global_memory && !step.is_global()));
    };
    for (int number = 0; number < steps_.size(); ++number) {
      const Step& step = steps_[number];
      const auto has_run = [&](int other) { return draft.has_placed(other) || depth[other] > 0; };
      if (draft.has_placed(number) || step.is_source() ||
          !std::ranges::all_of(step.follows, has_run))
        continue;

      bool is_waiting = false;  // For more than sources.
      bool can_run = likes(step);
      int deep = 0;
      Indices sources;
      const auto need = [&](int field, bool in_memory) {
        const int owner = steps_.owner(field);
        if (draft.has_placed(owner)) return;
        if (steps_[owner].is_source() && likes(steps_[owner])) {
          sources.push_back(owner);
        } else if (depth[owner] == 0) {
          is_waiting |= !steps_[owner].is_source();
          can_run = false;
        }
        deep = std::max(deep, depth[owner]);
        can_run &= !in_memory && (steps_.node(field).points > 1 || arrangement.is_solitary());
      };
      for (const int field : step.reads) need(field, reads_whole_lines(step, arrangement));
      for (const int field : step.picks) need(field, true);
      for (const int field : step.overwrites)
        need(field, steps_.node(field).index != steps_.task().graph.stores[step.store].index);

      can_run &= deep < deepest;
      if (can_run) depth[number] = deep + 1;
      // Nothing is gained by loading ahead for a map that could have its loads to itself.
      const bool gains = step.kind != Step::Kind::map || !step.picks.empty() ||
                         std::ranges::any_of(sources, [&](int s) { return steps_[s].points == 1; });
      if (can_run || (!is_waiting && gains)) {
        for (const int source : sources) depth[source] = 1;
      }
    }
    Indices taken;
    for (int number = 0; number < steps_.size(); ++number) {
      if (depth[number] > 0) taken.push_back(number);
    }
    return taken;
  }

  /// A stage must start with a step that waits only for sources, or with one of those.
  std::set<int> openers_of(const Draft& draft) const {
    std::set<int> openers;
    for (int number = 0; number < steps_.size(); ++number) {
      const Step& step = steps_[number];
      if (draft.has_placed(number) || step.is_source() ||
          !std::ranges::all_of(step.follows, [&](int other) { return draft.has_placed(other); }))
        continue;
      Indices awaited;
      for (const Indices* fields : {&step.reads, &step.picks, &step.overwrites}) {
        for (const int field : *fields) {
          if (!draft.has_placed(steps_.owner(field))) awaited.push_back(steps_.owner(field));
        }
      }
      if (!std::ranges::all_of(awaited, [&](int other) { return steps_[other].is_source(); }))
        continue;
      openers.insert(number);
      openers.insert(awaited.begin(), awaited.end());
    }
    return openers;
  }

  void extend(const Draft& draft, std::map<std::vector<bool>, Draft>& cheapest) {
    const std::set<int> openers = openers_of(draft);
    for (const Arrangement& arrangement : arrangements_) {
      if (std::ranges::none_of(openers, [&](int step) { return fits(steps_[step], arrangement); }))
        continue;
      Indices before;
      for (const Appetite appetite :
           {Appetite::all, Appetite::no_global_memory, Appetite::products_only}) {
        Indices taken = take(draft, arrangement, appetite);
        if (taken.empty()) break;
        if (taken == before) continue;
        before = taken;
        Draft longer = with_stage(draft, {arrangement, std::move(taken)});
        std::vector<bool> placed(steps_.size());
        for (int i = 0; i < steps_.size(); ++i) placed[i] = longer.has_placed(i);
        const auto rival = cheapest.find(placed);
        if (rival == cheapest.end() || longer.cost < rival->second.cost)
          cheapest.insert_or_assign(std::move(placed), std::move(longer));
      }
    }
  }

  Draft with_stage(Draft draft, Stage stage) {
    double accesses = 0;
    std::set<int> fetched;
    int kept = 0;
    const auto fetch = [&](int field, bool in_memory) {
      const int earlier = draft.stage_of_step[steps_.owner(field)];
      if (earlier == not_placed || !fetched.insert(field).second) return;
      const int points = steps_.node(field).points;
      if (!in_memory && earlier >= 0 && draft.stages[earlier].arrangement == stage.arrangement) {
        kept += stage.arrangement.values_per_thread(points, core_);
        if (kept <= most_kept) {
          accesses += points / 2.0;  // Registers are not free either.
          return;
        }
      }
      accesses += draft.is_stored[field] ? points : 2 * points;
      draft.is_stored[field] = true;
    };
    for (const int number : stage.steps) {
      const Step& step = steps_[number];
      for (const int field : step.reads) fetch(field, reads_whole_lines(step, stage.arrangement));
      for (const int field : step.picks) fetch(field, true);
      draft.least_cost += costs_.least(step);
    }
    const std::vector<bool> before = awaited_in(draft);
    for (const int number : stage.steps)
      draft.stage_of_step[number] = static_cast<int>(draft.stages.size());
    draft.footprint = std::max(draft.footprint, footprint_of(stage, before, awaited_in(draft)));
    draft.efforts.push_back(costs_.of_stage(stage, accesses));
    draft.cost = costs_.of_all(draft.efforts, draft.footprint);
    draft.steps_left -= static_cast<int>(stage.steps.size());
    draft.stages.push_back(std::move(stage));
    return draft;
  }

  /// By node, whether it is computed, and steps still to come need it.
  std::vector<bool> awaited_in(const Draft& draft) const {
    std::vector<bool> is_awaited(draft.is_stored.size());
    for (int number = 0; number < steps_.size(); ++number) {
      if (draft.has_placed(number)) continue;
      for (const Indices* fields : {&steps_[number].reads, &steps_[number].picks}) {
        for (const int field : *fields) is_awaited[field] = draft.has_placed(steps_.owner(field));
      }
    }
    return is_awaited;
  }

  /// A new field can overwrite one of its size that is done with, unless other threads read that.
  int footprint_of(const Stage& stage, const std::vector<bool>& before,
                   const std::vector<bool>& after) const {
    std::set<int> shared;
    for (const int number : stage.steps) {
      const Step& step = steps_[number];
      shared.insert(step.picks.begin(), step.picks.end());
      if (reads_whole_lines(step, stage.arrangement))
        shared.insert(step.reads.begin(), step.reads.end());
    }
    int footprint = 0;
    std::map<int, int> growth;  // In fields, by their points.
    for (int field = 0; field < std::ssize(before); ++field) {
      const int points = steps_.node(field).points;
      footprint += before[field] ? points : 0;
      if (before[field] != after[field] && !(before[field] && shared.contains(field)))
        growth[points] += after[field] ? 1 : -1;
    }
    for (const auto& [points, fields] : growth) footprint += points * std::max(fields, 0);
    return footprint;
  }

  /// Adds the stages that only load: the copies first, in the order of their use.
  std::vector<Stage> with_loads_ahead(Draft draft) const {
    std::vector<Stage> all;
    for (const Stage& stage : draft.stages) {
      std::map<int, Indices> by_points;
      for (const int number : stage.steps) {
        for (const Indices* fields : {&steps_[number].reads, &steps_[number].picks}) {
          for (const int field : *fields) {
            const int owner = steps_.owner(field);
            if (std::exchange(draft.stage_of_step[owner], 0) == staged_ahead)
              by_points[steps_[owner].points].push_back(owner);
          }
        }
      }
      for (auto& [points, loads] : by_points)
        all.push_back({{Arrangement::Kind::points, points}, std::move(loads), Stage::Kind::copies});
    }

    const auto first_work = std::ssize(all);
    for (Stage& stage : draft.stages) {
      const auto ahead = std::max(first_work, std::ssize(all) - options_.early);
      const auto is_load = [&](int step) { return steps_[step].kind == Step::Kind::load; };
      Stage early{stage.arrangement, {}, Stage::Kind::early_loads};
      if (ahead < std::ssize(all) && !std::ranges::all_of(stage.steps, is_load)) {
        std::ranges::copy_if(stage.steps, std::back_inserter(early.steps), is_load);
        std::erase_if(stage.steps, is_load);
      }
      if (!early.steps.empty()) all.insert(all.begin() + ahead, std::move(early));
      all.push_back(std::move(stage));
    }
    return all;
  }

  const Steps& steps_;
  const Options& options_;
  std::optional<Core> core_;
  Costs costs_;
  std::set<Arrangement> arrangements_;
  std::set<Arrangement> sheets_;
};

}  // namespace

Schedule make_schedule(const Steps& steps, const Options& options, std::span<const Core> cores) {
  bool needs_cores = false;
  for (int step = 0; step < steps.size(); ++step) needs_cores |= steps[step].suits_cores;
  if (!needs_cores) return {std::nullopt, Scheduler(steps, options, std::nullopt).run().first};

  Schedule best;
  double least = 0;
  for (const Core& core : cores) {
    auto [stages, cost] = Scheduler(steps, options, core).run();
    if (best.core && cost >= least) continue;
    best = {core, std::move(stages)};
    least = cost;
  }
  return best;
}

}  // namespace kiln::element::compiler
