// Puts steps into stages. Within a stage, fields stay in registers.
#pragma once

#include "ops/element/compiler/arrangement.hpp"
#include "ops/element/compiler/steps.hpp"

namespace kiln::element::compiler {

struct Stage {
  enum class Kind {
    work,
    early_loads,  ///< Loads into registers, for a later stage of the same arrangement.
    copies,       ///< Loads into shared memory, which arrive while later stages work.
  };

  Arrangement arrangement;
  Indices steps;
  Kind kind = Kind::work;
};

/// The values that a thread may keep in registers across stages, unless it loads them early.
inline constexpr int most_kept = 20;

/// Whether a step, in this arrangement, takes even the fields that it reads from other threads.
inline bool reads_whole_lines(const Step& step, const Arrangement& arrangement) {
  return step.kind == Step::Kind::product && arrangement.kind == Arrangement::Kind::core_tiles;
}

/// Tiles share their weights and loads their latency, so neither falls into strands.
inline std::vector<Indices> strands_of(const Steps& steps, const Stage& stage) {
  if (stage.arrangement.kind == Arrangement::Kind::core_tiles || stage.kind != Stage::Kind::work)
    return {stage.steps};
  return steps.strands_of(stage.steps);
}

struct Schedule {
  std::optional<Core> core;
  std::vector<Stage> stages;
};

/// The cheapest that it finds, with any one of these cores.
Schedule make_schedule(const Steps& steps, const Options& options, std::span<const Core> cores);

}  // namespace kiln::element::compiler
