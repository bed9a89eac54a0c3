// Chooses a problem's kernels, whatever the operation.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "kiln/plan.hpp"
#include "tuning/program.hpp"
#include "tuning/store.hpp"

namespace kiln {

/// An operation's scratch operands, on which kernels are checked and timed.
class Scratch {
 public:
  virtual ~Scratch() = default;

  /// Equivalent sets of operands: enough that the device's cache cannot hold them all.
  virtual const std::vector<std::vector<Matrix>>& sets() const = 0;
  /// What is given at bind with each of them.
  virtual std::span<const double> scalars() const { return {}; }
  /// Runs a launch that is bound to the first set. Returns its worst error, as a fraction of the
  /// numerical contract's bound.
  virtual double check(const Launch& launch) = 0;
};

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
  std::function<std::unique_ptr<Scratch>()> make_scratch;
};

struct Selection {
  Program chosen;
  std::optional<Program> fallback;  ///< For any alignment, unless `chosen` is.
  Explanation explanation;
};

/// `PlanOptions::alignment`, checked, as the feature `alignment`. No kernel gains from more than a
/// cache line, and none is given less than an element.
std::int64_t alignment_class(std::size_t alignment, DType dtype);

/// Refuses a type that the device cannot compute in.
void check_arithmetic(const Device& device, DType dtype);

Selection select_kernels(const Device& device, const Job& job, const PlanOptions& options);

/// What every plan's `measure` does, given a launch for each of the scratch's sets.
Measurement check_and_time(const Device& device, Scratch& scratch, std::span<const Launch> rotation,
                           std::int64_t size, std::uint64_t bytes);

}  // namespace kiln
