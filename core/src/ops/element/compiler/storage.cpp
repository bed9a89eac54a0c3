#include "ops/element/compiler/storage.hpp"

#include <algorithm>
#include <set>

namespace kiln::element::compiler {
namespace {

/// Turns side by side keep more loads on their way, but multiply the code.
constexpr int most_turns = 8;
constexpr int most_operations_in_turns = 256;

/// A stage's use of a field that an earlier one computed.
struct Use {
  int stage;
  int strand;
  bool is_own;  ///< Whether each thread reads only its own slots.
};

struct Range {
  int first;
  int end;

  bool meets(const Range& other) const { return first < other.end && other.first < end; }
};

class StoragePlanner {
 public:
  StoragePlanner(const Steps& steps, const std::vector<Stage>& stages,
                 const std::optional<Core>& core, const Group& group)
      : steps_(steps), stages_(stages), core_(core), group_(group) {
    storage_.stage_of_step.resize(steps.size());
    storage_.homes.resize(steps.task().graph.nodes.size());
    for (int stage = 0; stage < std::ssize(stages); ++stage) {
      for (const int step : stages[stage].steps) storage_.stage_of_step[step] = stage;
    }
  }

  Storage plan(int threads, int subgroup) {
    for (const Stage& stage : stages_) storage_.crews.push_back(crew_for(stage, threads, subgroup));
    find_uses();
    choose_homes();
    const int value_bytes = steps_.task().value_bytes();
    Banking banking = choose_banking(traffic(), group_, core_, value_bytes);
    storage_.paddings = std::move(banking.paddings);
    for (auto& [points, padding] : storage_.paddings) {
      if (threads == 1 || unpadded_.contains(points)) padding = {};
    }

    const int banks = banks_for(value_bytes);
    const int runs = group_.elements / group_.run;
    int stride = place_in_arena() * group_.run;
    if (runs > 1 && stride > 0) stride += (banking.residue - stride % banks + banks) % banks;
    storage_.run_stride = stride * group_.lanes;
    storage_.point_stride = group_.run * group_.lanes;
    storage_.arena_values = std::int64_t{runs} * storage_.run_stride;
    place_barriers();
    return std::move(storage_);
  }

 private:
  int points(int field) const { return steps_.node(field).points; }
  int stage_of(int field) const { return storage_.stage_of_step[steps_.owner(field)]; }
  bool is_in_arena(int field) const { return storage_.homes[field].kind == Home::Kind::arena; }

  Range range_of(int field) const {
    const int first = storage_.homes[field].offset;
    return {first, first + storage_.paddings.at(points(field)).offset_of(points(field) - 1) + 1};
  }

  Crew crew_for(const Stage& stage, int threads, int subgroup) const {
    const Arrangement& arrangement = stage.arrangement;
    Crew crew{strands_of(steps_, stage), arrangement.threads_for(group_.elements, core_)};
    crew.team_threads = round_up(crew.demand, subgroup);
    crew.teams = std::clamp(threads / crew.team_threads, 1, static_cast<int>(crew.strands.size()));

    std::int64_t operations = 0;
    for (const int number : stage.steps) {
      const Step& step = steps_[number];
      int each = step.operations;
      if (step.kind == Step::Kind::product && !step.needs_table())
        each = steps_.pass(step.nodes[0]).matrix.columns;
      if (step.is_global()) each += 4 * (group_.lanes - 1);
      operations += (each + 1) * arrangement.slots(step.points, core_) + step.uniforms;
    }
    const int needed = ceil_div(crew.demand, threads);
    std::int64_t budget = most_operations_in_turns;
    if (threads == 1 && group_.lanes > 1) {
      // A CPU overlaps rounds by itself, unless each has a table's long loop.
      const auto loops = [&](int step) { return steps_[step].needs_table(); };
      budget *= std::ranges::any_of(stage.steps, loops) ? 16 : 0;
    }
    const auto affordable =
        std::clamp<std::int64_t>(budget / operations, 1, arrangement.uses_cores() ? 1 : most_turns);
    crew.rounds = ceil_div(needed, static_cast<int>(affordable));
    crew.turns = ceil_div(needed, crew.rounds);
    return crew;
  }

  void find_uses() {
    for (int stage = 0; stage < std::ssize(stages_); ++stage) {
      const std::vector<Indices>& strands = storage_.crews[stage].strands;
      const Arrangement& arrangement = stages_[stage].arrangement;
      for (int strand = 0; strand < std::ssize(strands); ++strand) {
        for (const int number : strands[strand]) {
          const Step& step = steps_[number];
          for (const int field : step.nodes) strand_of_[field] = strand;
          for (const int field : step.reads) {
            const bool is_own = points(field) > 1 && !reads_whole_lines(step, arrangement);
            if (stage_of(field) < stage) uses_[field].push_back({stage, strand, is_own});
          }
          for (const int field : step.picks) {
            uses_[field].push_back({stage, strand, false});
            if (step.needs_table()) unpadded_.insert(points(field));
          }
        }
      }
    }
  }

  /// Whether the same thread has the same slots in both stages.
  bool have_one_seating(int a, int b) const {
    const auto is_plain = [&](int stage) {
      return storage_.crews[stage].rounds == 1 && storage_.crews[stage].teams == 1;
    };
    return stages_[a].arrangement == stages_[b].arrangement && is_plain(a) && is_plain(b);
  }

  void choose_homes() {
    Indices kept(stages_.size());  // As each stage ends.
    for (const auto& [field, uses] : uses_) {
      const int first = stage_of(field);
      const Stage& stage = stages_[first];
      const auto life = std::span(kept).subspan(first, uses.back().stage - first);
      const int values =
          stage.arrangement.values_per_thread(points(field), core_) * storage_.crews[first].turns;
      const bool has_room =
          stage.kind == Stage::Kind::early_loads ||
          (stage.kind == Stage::Kind::work && std::ranges::max(life) + values <= most_kept);
      const bool stays = has_room && std::ranges::all_of(uses, [&](const Use& use) {
                           return use.is_own && have_one_seating(first, use.stage);
                         });
      storage_.homes[field].kind = stays ? Home::Kind::registers : Home::Kind::arena;
      for (int& count : life) count += stays ? values : 0;
    }
  }

  std::map<int, Traffic> traffic() const {
    std::map<int, Traffic> all;
    for (const auto& [field, uses] : uses_) {
      if (!is_in_arena(field)) continue;
      Traffic& accesses = all[points(field)];
      if (points(field) == 1) continue;
      ++accesses[stages_[stage_of(field)].arrangement];
      std::set<int> counted;
      for (const Use& use : uses) {
        const Arrangement& arrangement = stages_[use.stage].arrangement;
        const bool is_by_lines = use.is_own || arrangement.kind == Arrangement::Kind::core_tiles;
        if (is_by_lines && points(field) % arrangement.lines() == 0 &&
            counted.insert(use.stage).second)
          accesses[arrangement] += use.is_own ? 1 : arrangement.parts;
      }
    }
    return all;
  }

  /// A thread may overwrite the slots that it alone reads, for the last time.
  bool can_replace(int field, int old) const {
    const std::vector<Use>& uses = uses_.at(old);
    const int stage = stage_of(field);
    return points(old) == points(field) && uses.back().stage == stage &&
           std::ranges::all_of(uses, [&](const Use& use) {
             return use.stage < stage || (use.is_own && use.strand == strand_of_.at(field));
           });
  }

  /// Fields that replace one another, and the stages from the first's birth to the last's end.
  struct Lineage {
    Indices fields;
    Range life;
  };

  std::vector<Lineage> lineages() {
    std::vector<Lineage> all;
    for (int stage = 0; stage < std::ssize(stages_); ++stage) {
      for (const int step : stages_[stage].steps) {
        for (const int field : steps_[step].nodes) {
          if (!is_in_arena(field)) continue;
          auto lineage = std::ranges::find_if(all, [&](const Lineage& earlier) {
            return earlier.life.end == stage + 1 && can_replace(field, earlier.fields.back());
          });
          if (lineage == all.end()) {
            lineage = all.insert(lineage, {{}, {stage, stage}});
          } else {
            storage_.homes[field].replaces = lineage->fields.back();
          }
          lineage->fields.push_back(field);
          lineage->life.end = uses_.at(field).back().stage + 1;
        }
      }
    }
    return all;
  }

  /// Gives each lineage, the largest first, the first gap that is free for all its life. Returns
  /// an element's size.
  int place_in_arena() {
    std::vector<Lineage> all = lineages();
    std::ranges::stable_sort(all, std::greater(), [&](const Lineage& lineage) {
      return range_of(lineage.fields[0]).end;
    });
    int size = 0;
    std::multimap<int, const Lineage*> placed;  // By offset.
    for (const Lineage& lineage : all) {
      const int first = lineage.fields[0];
      int& offset = storage_.homes[first].offset;
      for (const auto& [start, other] : placed) {
        const Range taken = range_of(other->fields[0]);
        if (other->life.meets(lineage.life) && taken.meets(range_of(first))) offset = taken.end;
      }
      for (const int field : lineage.fields) storage_.homes[field].offset = offset;
      placed.emplace(offset, &lineage);
      size = std::max(size, range_of(first).end);
    }
    return size;
  }

  /// A stage waits if it reads what was written, or writes what was used or loaded, since the last
  /// barrier.
  void place_barriers() {
    std::vector<Indices> reads(stages_.size());
    std::vector<Indices> writes(stages_.size());
    for (const auto& [field, uses] : uses_) {
      if (!is_in_arena(field)) continue;
      writes[stage_of(field)].push_back(field);
      for (const Use& use : uses) reads[use.stage].push_back(field);
    }
    const auto copies =
        static_cast<int>(std::ranges::count(stages_, Stage::Kind::copies, &Stage::kind));
    int arrived = 0;  // The stages of copies come first.
    int since = 0;
    std::vector<Range> used;
    for (int stage = copies; stage < std::ssize(stages_); ++stage) {
      Crew& crew = storage_.crews[stage];
      Indices awaited = reads[stage];
      for (const int step : stages_[stage].steps) {
        for (const int field : steps_[step].overwrites) {
          crew.starts_with_barrier |= stage_of(field) >= since && stage_of(field) < stage;
          if (stage_of(field) < copies) awaited.push_back(field);
        }
      }
      for (const int field : awaited) {
        if (stage_of(field) < copies && stage_of(field) >= arrived) {
          arrived = stage_of(field) + 1;
          crew.copies_left = copies - arrived;
        }
        crew.starts_with_barrier |= crew.copies_left || stage_of(field) >= std::max(since, copies);
      }
      for (const int field : writes[stage]) {
        crew.starts_with_barrier |= std::ranges::any_of(
            used, [&](const Range& range) { return range.meets(range_of(field)); });
      }
      if (crew.starts_with_barrier) {
        since = stage;
        used.clear();
      }
      for (const Indices* fields : {&reads[stage], &writes[stage]}) {
        for (const int field : *fields) used.push_back(range_of(field));
      }
    }
  }

  const Steps& steps_;
  const std::vector<Stage>& stages_;
  const std::optional<Core>& core_;
  Group group_;
  Storage storage_;
  std::map<int, std::vector<Use>> uses_;  ///< By field, in the order of the stages.
  std::map<int, int> strand_of_;          ///< By field.
  std::set<int> unpadded_;                ///< The points of fields that a loop indexes.
};

}  // namespace

Storage plan_storage(const Steps& steps, const std::vector<Stage>& stages,
                     const std::optional<Core>& core, const Group& group, int threads,
                     int subgroup) {
  return StoragePlanner(steps, stages, core, group).plan(threads, subgroup);
}

}  // namespace kiln::element::compiler
