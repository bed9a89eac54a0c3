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

/// Whether a step, in this arrangement, takes even the fields that it reads from other threads.
inline bool reads_whole_lines(const Step& step, const Arrangement& arrangement) {
  return step.kind == Step::Kind::product && arrangement.kind == Arrangement::Kind::core_tiles;
}

std::vector<Stage> make_schedule(const Steps& steps, const Options& options,
                                 const std::optional<Core>& core);

}  // namespace kiln::element::compiler
