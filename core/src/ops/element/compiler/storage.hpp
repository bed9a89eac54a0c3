// Where fields wait between stages, and the barriers that this needs.
#pragma once

#include "ops/element/compiler/padding.hpp"
#include "ops/element/compiler/schedule.hpp"

namespace kiln::element::compiler {

/// How a block's threads get through one stage.
struct Crew {
  std::vector<Indices> strands;
  int demand = 1;  ///< The threads that could do it all at once.
  /// With too few, each thread stands in for `turns` of them side by side, in each of `rounds`.
  int turns = 1;
  int rounds = 1;
  /// With many to spare, they form teams that share out the strands.
  int teams = 1;
  int team_threads = 1;

  bool starts_with_barrier = false;
  /// If it waits for copies, the number of later stages whose copies may still be on their way.
  std::optional<int> copies_left{};
};

/// Where a field is kept for later stages.
struct Home {
  enum class Kind { none, registers, arena };

  Kind kind = Kind::none;
  int offset = 0;     ///< In an element's part of the arena.
  int replaces = -1;  ///< The field that it overwrites, which its own stage still reads.
};

/// The arena is the memory that a block's threads share. It holds one run of elements after
/// another, and within a run each point has all its elements together.
struct Storage {
  std::vector<Crew> crews;  ///< By stage.
  Indices stage_of_step;
  std::vector<Home> homes;  ///< By node.
  std::map<int, Padding> paddings;
  int run_stride = 0;
  int point_stride = 1;
  std::int64_t arena_values = 0;

  /// From the start of an element's part.
  int offset_of(const Steps& steps, int field, int point) const {
    return (homes[field].offset + paddings.at(steps.node(field).points).offset_of(point)) *
           point_stride;
  }
};

Storage plan_storage(const Steps& steps, const std::vector<Stage>& stages,
                     const std::optional<Core>& core, const Group& group, int threads,
                     int subgroup);

}  // namespace kiln::element::compiler
