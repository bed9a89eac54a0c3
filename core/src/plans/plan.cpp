// The one plan, which works from an operation's declaration.
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "fail.hpp"
#include "plans/operation.hpp"
#include "runtime/environment.hpp"
#include "runtime/state.hpp"
#include "tuning/planner.hpp"
#include "tuning/timer.hpp"

namespace kiln {

struct detail::PlanState {
  Device device;
  std::unique_ptr<const Operation> operation;
  Signature signature;
  Setting setting;
  Selection kernels;
  /// For sizes that the kernels do not suit. One that could not be made is null.
  mutable std::map<TuningKey, std::shared_ptr<const PlanState>> resized{};
  mutable std::mutex resizing{};
};

namespace {

using detail::PlanState;

/// No kernel gains from more than a cache line, and none is given less than one value.
std::int64_t alignment_class(std::size_t alignment, DType dtype) {
  if (!std::has_single_bit(alignment)) {
    reject("the alignment is {} bytes, but must be a power of two", alignment);
  }
  return static_cast<std::int64_t>(std::clamp<std::size_t>(alignment, size_of(dtype), 128));
}

/// The plan to use in place of this one, if any. The model chooses its kernels, so that nothing is
/// timed at a bind, and no later tuning changes the bits of a result.
std::shared_ptr<const PlanState> plan_for_size(const PlanState& plan, const Program& program,
                                               std::span<const View> views) {
  if (plan.kernels.explanation.origin == Explanation::Origin::pinned) return nullptr;
  std::unique_ptr<const Operation> operation =
      plan.operation->resized(program, views, plan.setting);
  if (!operation) return nullptr;

  const std::scoped_lock lock(plan.resizing);
  const auto [place, is_new] = plan.resized.try_emplace(operation->key(plan.setting));
  if (!is_new) return place->second;
  try {
    const auto alignment = static_cast<std::size_t>(plan.setting.alignment);
    place->second = make_plan(plan.device, std::move(operation), {Tune::model, alignment});
  } catch (const Error& error) {
    warn(fmt::format("the plan keeps kernels that are slow at this size: {}", error.what()));
  }
  return place->second;
}

/// All of a launch but its operands. To rebind, it asks the generators again rather than patch
/// pointers, since a tensor map has an address in it.
class Call {
 public:
  Call(std::shared_ptr<const PlanState> plan, std::span<const double> scalars)
      : plan_(std::move(plan)), scalars_(scalars.begin(), scalars.end()) {}

  std::shared_ptr<detail::LaunchState> bind(std::span<const View> views, bool may_resize) {
    const std::optional<std::vector<View>> arranged = plan_->operation->arrange(views);
    if (arranged) views = *arranged;
    const Signature::Extent extent = check(views);
    sizes_ = extent.sizes;
    const Program& program = choose_program(views);
    if (auto other = may_resize ? plan_for_size(*plan_, program, views) : nullptr) {
      plan_ = std::move(other);
      choose_program(views);
    }
    return make_launch(views, extent);
  }

  std::shared_ptr<detail::LaunchState> operator()(KernelArguments arguments) const {
    const std::size_t operands = plan_->signature.operands.size();
    if (!scalars_.empty() && arguments.size() == operands + scalars_.size())
      return with_scalars(arguments.subspan(operands))(arguments.first(operands));

    std::vector<View> views = plan_->signature.views_of(arguments);
    if (auto arranged = plan_->operation->arrange(views)) views = std::move(*arranged);
    const Signature::Extent extent = check(views);
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      if (extent.sizes[i] == sizes_[i]) continue;
      reject("{} is {}, but the launch was bound for {}: bind it again",
             plan_->signature.sizes[i].name, extent.sizes[i], sizes_[i]);
    }
    if (extent.writes_anything && uses_chosen_ && !is_aligned(views)) {
      reject("the launch was bound for rows aligned to {} bytes, and these are not: bind it again",
             plan_->kernels.chosen.alignment());
    }
    if (extent.writes_anything && uses_chosen_ && !are_rows_near(views))
      reject("the launch was bound for rows under 2^31 values apart: bind it again for these");
    return make_launch(views, extent);
  }

 private:
  Call with_scalars(KernelArguments values) const {
    Call other = *this;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].value().size() != sizeof(double) || !detail::Access::is_real(values[i]))
        reject("new scalars follow the operands, as doubles, but number {} is not one", i + 1);
      std::memcpy(&other.scalars_[i], values[i].value().data(), sizeof(double));
    }
    return other;
  }

  Signature::Extent check(std::span<const View> views) const {
    const Signature::Extent extent = plan_->signature.check(plan_->device, views, scalars_.size());
    plan_->operation->check(views, scalars_);
    return extent;
  }

  const Program& choose_program(std::span<const View> views) {
    uses_chosen_ =
        is_aligned(views) && are_rows_near(views) &&
        (left_over() == 0 || (left_over() < sizes_[0] && plan_->signature.is_divisible()));
    return uses_chosen_ ? plan_->kernels.chosen : plan_->kernels.fallback.value();
  }

  bool is_aligned(std::span<const View> views) const {
    const auto& [chosen, fallback, explanation] = plan_->kernels;
    return !fallback || plan_->signature.are_aligned(views, chosen.alignment());
  }

  bool are_rows_near(std::span<const View> views) const {
    return !plan_->kernels.chosen.needs_near_rows() ||
           std::ranges::all_of(views, [](const View& view) {
             return std::in_range<std::int32_t>(view.strides().back());
           });
  }

  std::int64_t left_over() const { return sizes_[0] % plan_->kernels.chosen.column_multiple(); }

  /// The fallback takes what the chosen kernel cannot: everything, or a last few elements.
  std::shared_ptr<detail::LaunchState> make_launch(std::span<const View> views,
                                                   const Signature::Extent& extent) const {
    auto launch = std::make_shared<detail::LaunchState>(state_of(plan_->device));
    if (!extent.writes_anything) return launch;
    const auto& [chosen, fallback, explanation] = plan_->kernels;
    const auto add = [&](const Program& program, std::span<const View> part) {
      plan_->operation->bind(program, part, *launch, scalars_);
    };
    if (uses_chosen_ && left_over() > 0) {
      const std::int64_t bulk = sizes_[0] - left_over();
      add(chosen, plan_->signature.slice(views, 0, bulk));
      add(fallback.value(), plan_->signature.slice(views, bulk, left_over()));
    } else {
      add(uses_chosen_ ? chosen : fallback.value(), views);
    }
    return launch;
  }

  std::shared_ptr<const PlanState> plan_;
  std::vector<double> scalars_;
  Axes sizes_;
  bool uses_chosen_ = false;
};

}  // namespace

void Operation::bind(const Program& program, std::span<const View> operands,
                     detail::LaunchState& launch, std::span<const double> scalars) const {
  program.bind(operands, launch, scalars);
}

std::shared_ptr<const PlanState> make_plan(const Device& device,
                                           std::unique_ptr<const Operation> operation,
                                           const PlanOptions& options) {
  const Setting setting{.has_device = true,
                        .alignment = alignment_class(options.alignment, operation->dtype()),
                        .standard_bytes = standard_bytes(device)};
  if (operation->dtype() == DType::f64 && !device.info().has_f64)
    refuse("{} has no f64 arithmetic", device.info().name);

  const Job job{
      .problem = operation->problem(setting),
      .features = operation->features(setting),
      .last_resort = operation->last_resort(),
      .key = [&] { return operation->key(setting); },
      .make_scratch = [&] { return operation->scratch(device, setting, free_memory(device) / 2); },
  };
  Selection kernels = select_kernels(device, job, options);
  kernels.explanation.notes.insert(0, operation->notes(setting));
  Signature signature = operation->signature();
  return std::make_shared<PlanState>(device, std::move(operation), std::move(signature), setting,
                                     std::move(kernels));
}

Launch detail::Plan::bind_views(std::span<const View> operands,
                                std::span<const double> scalars) const {
  Call call(state_, scalars);
  const auto launch = call.bind(operands, /*may_resize=*/true);
  launch->rebinder = std::make_shared<Rebinder>(std::move(call));
  return Launch(launch);
}

const Explanation& detail::Plan::explain() const { return state_->kernels.explanation; }

Measurement detail::Plan::measure() const {
  const Device& device = state_->device;
  const std::scoped_lock lock(state_of(device)->quiet);
  const Scratch scratch = state_->operation->scratch(device, state_->setting, std::nullopt);
  std::vector<Launch> rotation;
  rotation.reserve(scratch.sets.size());
  for (const std::vector<View>& set : scratch.sets)
    rotation.emplace_back(Call(state_, scratch.scalars).bind(set, /*may_resize=*/false));
  const double error = scratch.check(rotation.front());
  const Timing timing = time_launches(device, rotation, {.samples = 7, .seconds_each = 4e-3});
  return {scratch.size, timing.seconds, timing.spread, error, scratch.bytes};
}

}  // namespace kiln
