// An operation declares itself here, and gets planning, binding, measuring and `generate`.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kiln/generate.hpp"
#include "plans/signature.hpp"
#include "tuning/config.hpp"
#include "tuning/scratch.hpp"
#include "tuning/store.hpp"

namespace kiln {

class Program;

/// What kernels are chosen for, beyond the problem. The defaults are for `generate`.
struct Setting {
  /// If not, a size that the user left open is `any_value` among the features.
  bool has_device = false;
  /// Of the operands, in bytes: from one value to a cache line.
  std::int64_t alignment = any_value;
  /// The operands of a problem that fills the device. Beyond it the winner no longer changes.
  std::uint64_t standard_bytes = std::uint64_t{512} << 20;
};

/// One checked problem of an operation.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual DType dtype() const = 0;
  virtual Signature signature() const = 0;
  /// Other views of the same entries, if the signature takes those that were given only so.
  virtual std::optional<std::vector<View>> arrange(std::span<const View> /*operands*/) const {
    return std::nullopt;
  }
  /// Rejects what a signature cannot express. The operands fit the signature.
  virtual void check(std::span<const View> /*operands*/,
                     std::span<const double> /*scalars*/) const {}
  /// The same problem at about these operands' size, if `program` would be far slower on them than
  /// that problem's kernels. Unless its variant is pinned, the plan then makes and uses those.
  virtual std::unique_ptr<const Operation> resized(const Program& /*program*/,
                                                   std::span<const View> /*operands*/,
                                                   const Setting& /*setting*/) const {
    return nullptr;
  }
  /// Adds a program's kernels to a launch. By default they take the checked operands as they are.
  virtual void bind(const Program& program, std::span<const View> operands,
                    detail::LaunchState& launch, std::span<const double> scalars) const;

  /// What generators are given.
  virtual Problem problem(const Setting& setting) const = 0;
  /// What a config's conditions can ask about. It includes `element_bytes`, and the most
  /// `alignment` that a candidate may ask for.
  virtual Parameters features(const Setting& setting) const = 0;
  /// Takes any problem at any alignment, where no candidate in the config does.
  virtual Variant last_resort() const = 0;
  /// All that a tuned choice depends on, but the device. `generate` does not call it.
  virtual TuningKey key(const Setting& setting) const = 0;
  /// For `measure`, it has the size that the plan is for. The tuner gives a `room`, and then it is
  /// within both that many bytes and the standard size, and has a multiple of every candidate's
  /// `column_multiple` of elements.
  virtual Scratch scratch(const Device& device, const Setting& setting,
                          std::optional<std::uint64_t> room) const = 0;
  /// Whole lines for `explain`, ahead of the chosen candidate's.
  virtual std::string notes(const Setting& /*setting*/) const { return {}; }
};

/// What an operation's public plan is made from.
std::shared_ptr<const detail::PlanState> make_plan(const Device& device,
                                                   std::unique_ptr<const Operation> operation,
                                                   const PlanOptions& options);

std::vector<GeneratedKernel> generate_kernels(const Operation& operation,
                                              const GenerateOptions& options);

/// Inputs and then an output, as `bind_views` takes them.
std::vector<View> joined(const auto& inputs, const View& output) {
  std::vector<View> views;
  views.reserve(inputs.size() + 1);
  views.insert(views.end(), inputs.begin(), inputs.end());
  views.push_back(output);
  return views;
}

}  // namespace kiln
