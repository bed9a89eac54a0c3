#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "fail.hpp"
#include "plans/cholesky_scratch.hpp"
#include "plans/generate.hpp"
#include "tuning/config.hpp"
#include "tuning/timer.hpp"

namespace kiln {

struct detail::CholeskyPlanState {
  Device device;
  cholesky::Task task;
  std::int64_t batch;
  Selection kernels;
};

namespace {

constexpr std::array step_names{"factor", "solve", "factor-solve", "solve-lower", "solve-upper"};

double checked_min_pivot(const Cholesky& cholesky) {
  if (!cholesky.min_pivot) return 0;
  const double given = *cholesky.min_pivot;
  const bool single = cholesky.dtype == DType::f32;
  if (given < 0 || !(single ? std::isnormal(static_cast<float>(given)) : std::isnormal(given))) {
    reject("the least pivot is {}, but must be a positive, normal {} number", given,
           name_of(cholesky.dtype));
  }
  return single ? static_cast<float>(given) : given;
}

cholesky::Task make_task(const Cholesky& cholesky) {
  if (cholesky.order < 1 || cholesky.order > Cholesky::max_order) {
    reject("the order is {}, but must be from 1 to {}", cholesky.order, Cholesky::max_order);
  }
  if (cholesky.dtype != DType::f64 && cholesky.dtype != DType::f32) {
    reject("a Cholesky step is in f64 or f32, not {}", name_of(cholesky.dtype));
  }
  if (static_cast<std::size_t>(cholesky.step) >= step_names.size()) {
    reject("{} is not a Cholesky step", static_cast<int>(cholesky.step));
  }
  check_batch_size(cholesky.batch);
  const double min_pivot = checked_min_pivot(cholesky);

  cholesky::Task task{.dtype = cholesky.dtype,
                      .step = cholesky.step,
                      .order = static_cast<std::int32_t>(cholesky.order)};
  if (task.factors()) task.min_pivot = min_pivot;
  if (task.solves()) {
    const std::int64_t count = cholesky.right_hand_sides;
    if (count < 1 || count > Cholesky::max_right_hand_sides) {
      reject("there are {} right-hand sides, but there must be from 1 to {}", count,
             Cholesky::max_right_hand_sides);
    }
    task.right_hand_sides = static_cast<std::int32_t>(count);
  }
  return task;
}

/// The largest power of two of matrices whose operands fit `bytes`, or 1.
std::int64_t batch_for(const cholesky::Task& task, std::uint64_t bytes) {
  const std::uint64_t count = bytes / CholeskyScratch::bytes_per_matrix(task);
  return static_cast<std::int64_t>(std::bit_floor(std::max<std::uint64_t>(count, 1)));
}

TuningKey cholesky_key(const cholesky::Task& task, std::int64_t batch) {
  const auto bucket = [](std::uint64_t count) {
    return std::to_string(count == 0 ? 0 : std::bit_ceil(count));
  };
  return {{"step", std::string(name_of(task.step))},
          {"order", std::to_string(task.order)},
          {"dtype", std::string(name_of(task.dtype))},
          {"right_hand_sides", bucket(task.right_hand_sides)},
          {"batch", bucket(batch)}};
}

std::shared_ptr<detail::LaunchState> bind_checked(const detail::CholeskyPlanState& plan,
                                                  const CholeskyOperands& operands) {
  operands.check(plan.device, plan.task);
  auto launch = std::make_shared<detail::LaunchState>(state_of(plan.device));
  if (operands.count() == 0) return launch;

  // The task's features promise no alignment, so the chosen kernel takes any operands.
  plan.kernels.chosen.bind(operands.arrays(), *launch, operands.scalars());
  return launch;
}

Launch bind_arguments(const std::shared_ptr<const detail::CholeskyPlanState>& plan,
                      std::initializer_list<KernelArgument> arguments) {
  const auto operands = CholeskyOperands::from(plan->task, arguments);
  const auto launch = bind_checked(*plan, operands);
  launch->rebinder =
      std::make_shared<detail::Rebinder>([plan, count = operands.count()](KernelArguments others) {
        const auto replacements = CholeskyOperands::from(plan->task, others);
        if (replacements.count() != count) {
          reject("the batch is {}, but the launch was bound for {}: bind it again",
                 replacements.count(), count);
        }
        return bind_checked(*plan, replacements);
      });
  return Launch(launch);
}

}  // namespace

std::string_view name_of(Cholesky::Step step) {
  return step_names.at(static_cast<std::size_t>(step));
}

CholeskyPlan Device::plan(const Cholesky& cholesky, const PlanOptions& options) const {
  const cholesky::Task task = make_task(cholesky);
  alignment_class(options.alignment, task.dtype);  // Only checked: no kernel gains from it.
  check_arithmetic(*this, task.dtype);

  // Half of each square is never touched, so this much passes through a measurement.
  const std::int64_t standard = batch_for(task, 2 * standard_bytes(*this));
  const std::int64_t batch = cholesky.batch > 0 ? cholesky.batch : standard;
  const std::int64_t tuning_batch = std::min(batch, standard);
  const Job job{
      .problem = to_problem(task),
      .features = features(task, batch),
      .last_resort = {"cholesky-serial"},
      .key = [&] { return cholesky_key(task, tuning_batch); },
      .make_scratch =
          [&] {
            const std::int64_t affordable = batch_for(task, free_memory(*this) / 2);
            return std::make_unique<CholeskyScratch>(*this, task,
                                                     std::min(tuning_batch, affordable));
          },
  };
  return CholeskyPlan(std::make_shared<detail::CholeskyPlanState>(
      *this, task, batch, select_kernels(*this, job, options)));
}

std::vector<GeneratedKernel> generate(const Cholesky& cholesky, const GenerateOptions& options) {
  const cholesky::Task task = make_task(cholesky);
  return generate_kernels(to_problem(task), features(task, any_value), options);
}

Launch CholeskyPlan::bind(const MatrixBatch& a, const MatrixBatch& l, const Matrix& status) const {
  return bind_arguments(state_, {a, l, status});
}

Launch CholeskyPlan::bind(const MatrixBatch& l, const MatrixBatch& b, const MatrixBatch& x) const {
  return bind_arguments(state_, {l, b, x});
}

Launch CholeskyPlan::bind(const MatrixBatch& a, const MatrixBatch& l, const MatrixBatch& b,
                          const MatrixBatch& x, const Matrix& status) const {
  return bind_arguments(state_, {a, l, b, x, status});
}

const Explanation& CholeskyPlan::explain() const { return state_->kernels.explanation; }

Measurement CholeskyPlan::measure() const {
  const auto& [device, task, batch, kernels] = *state_;
  const std::scoped_lock lock(state_of(device)->quiet);
  CholeskyScratch scratch(device, task, batch);
  std::vector<Launch> rotation;
  for (const CholeskyOperands& set : scratch.operands())
    rotation.emplace_back(bind_checked(*state_, set));
  return check_and_time(device, scratch, rotation, batch, batch * task.bytes_per_matrix());
}

}  // namespace kiln
