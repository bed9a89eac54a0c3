// Chooses a problem's kernels, whatever the operation.
#pragma once

#include <functional>
#include <optional>

#include "kiln/plan.hpp"
#include "tuning/program.hpp"
#include "tuning/scratch.hpp"
#include "tuning/store.hpp"

namespace kiln {

/// A problem, with what the planner needs to know of it.
struct Job {
  Problem problem;
  /// Among them `alignment`, which is what to expect, and `element_bytes`, which is the least.
  Parameters features;
  /// Takes any problem at any alignment, where none in the config does.
  Variant last_resort;
  /// The planner adds the device. Not called unless the store is used.
  std::function<TuningKey()> key;
  /// Not called unless there is tuning.
  std::function<Scratch()> make_scratch;
};

struct Selection {
  Program chosen;
  std::optional<Program> fallback;  ///< For any alignment, unless `chosen` is.
  Explanation explanation;
};

Selection select_kernels(const Device& device, const Job& job, const PlanOptions& options);

}  // namespace kiln
