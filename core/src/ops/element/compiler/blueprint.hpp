// All that is decided about an element kernel before any of it is written.
#pragma once

#include "ops/element/compiler/slices.hpp"
#include "ops/element/compiler/storage.hpp"
#include "ops/element/compiler/weights.hpp"

namespace kiln::element::compiler {

struct Blueprint {
  /// `given` has the work of one of the `parts`.
  Blueprint(const Task& given, Slices parts, const Target& target, const Options& chosen);

  const Task& task;
  Slices slices;
  const Options& options;
  Steps steps;
  std::optional<Core> core;
  std::vector<Stage> stages;
  Weights weights;

  Group group;
  int threads = 1;
  Storage storage;
  bool is_alone;  ///< Whether one thread takes all the elements.
  bool has_weights_on_chip = false;
  /// If not, even one element's fields are too large, and the arena lies in a workspace.
  bool has_arena_on_chip = true;

  std::int64_t arena_bytes() const {
    return round_up(storage.arena_values * task.value_bytes(), 16);
  }
  /// Whether a block takes one group after another, to spread the cost of what it keeps.
  bool is_persistent() const { return has_weights_on_chip || !has_arena_on_chip || is_alone; }

 private:
  int elements_wanted() const;
  int granule() const;
  void shape_block(const Target& target, int room);
};

}  // namespace kiln::element::compiler
