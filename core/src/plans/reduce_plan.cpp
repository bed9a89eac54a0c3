#include <algorithm>
#include <cmath>

#include "fail.hpp"
#include "half.hpp"
#include "plans/generate.hpp"
#include "plans/reduce_problem.hpp"
#include "plans/reduce_scratch.hpp"
#include "runtime/arguments.hpp"
#include "runtime/layout.hpp"
#include "tuning/config.hpp"
#include "tuning/timer.hpp"

namespace kiln {

struct detail::ReducePlanState {
  Device device;
  Reduce reduce;  ///< With both its sizes.
  std::int64_t alignment;
  Selection kernels;
};

namespace {

void check_scalars(const Reduce& reduce, std::span<const double> scalars) {
  if (const int count = scalar_count(reduce); std::ssize(scalars) != count) {
    if (reduce.term)
      reject("the term takes {} scalar{}, but was given {}", count, count == 1 ? "" : "s",
             scalars.size());
    reject("{} takes {}, but was given {}", name_of(reduce.op),
           reduce.op == Reduction::error_norm ? "the 2 tolerances atol and rtol" : "no scalars",
           scalars.size());
  }
  if (reduce.op != Reduction::error_norm) return;
  const double atol = rounded_to(reduce.result_dtype(), scalars[0]);
  const double rtol = rounded_to(reduce.result_dtype(), scalars[1]);
  if (!std::isfinite(atol) || !std::isfinite(rtol) || std::min(scalars[0], scalars[1]) < 0 ||
      std::max(atol, rtol) == 0) {
    reject(
        "atol is {} and rtol {}, but in {} both must be finite and not negative, and one positive",
        scalars[0], scalars[1], name_of(reduce.result_dtype()));
  }
}

/// The arrays are the inputs and then the result.
void check_arrays(const detail::ReducePlanState& plan, std::span<const Matrix> arrays) {
  const Reduce& reduce = plan.reduce;
  const int inputs = input_count(reduce);
  if (std::ssize(arrays) != inputs + 1) {
    reject("{} takes {} input{} and a result, but was given {} matrices in all",
           reduce.term ? "the term" : name_of(reduce.op), inputs, inputs == 1 ? "" : "s",
           arrays.size());
  }
  const auto check = [&](const Matrix& matrix, const std::string& name, DType dtype) {
    check_device(*state_of(plan.device), *state_of(matrix.buffer())->allocation->device, name);
    check_dtype(dtype, matrix.dtype(), name);
  };
  const Matrix& x = arrays.front();
  const Matrix& result = arrays.back();
  check(result, "the result", reduce.result_dtype());
  for (int i = 0; i < inputs; ++i) {
    const std::string name = inputs == 1 ? "the input" : fmt::format("input {}", i + 1);
    check(arrays[i], name, reduce.dtype);
    if (arrays[i].rows() != x.rows() || arrays[i].columns() != x.columns()) {
      reject("{} is {} x {}, but must be {} x {}, as the first is", name, arrays[i].rows(),
             arrays[i].columns(), x.rows(), x.columns());
    }
    if (overlap(arrays[i], result))
      reject("{} overlaps the result: a reduction cannot work in place", name);
  }

  const std::int64_t count = reduce.all ? 1 : x.rows();
  if (result.rows() * result.columns() != count || std::min(result.rows(), result.columns()) > 1) {
    reject("the result is {} x {}, but must be {}", result.rows(), result.columns(),
           count == 1 ? "1 x 1" : fmt::format("1 x {0} or {0} x 1", count));
  }
  const bool needs_elements = reduce.op == Reduction::min || reduce.op == Reduction::max;
  if (needs_elements && count > 0 && x.rows() * x.columns() == 0) {
    reject("the input is {} x {}, and the {} of no elements is undefined: give it at least one",
           x.rows(), x.columns(), name_of(reduce.op));
  }
}

bool takes_inputs(const Program& program, std::span<const Matrix> arrays) {
  return std::ranges::all_of(arrays.first(arrays.size() - 1), [&](const Matrix& x) {
    // The stride of a single row does not matter.
    return x.rows() > 1 ? is_aligned(x, program.alignment())
                        : address_of(x.buffer()) % program.alignment() == 0;
  });
}

/// Makes a launch again on other arrays, with the same kernels and scalars.
struct ReduceRebinder {
  std::shared_ptr<const detail::ReducePlanState> plan;
  const Program* program;
  std::int64_t rows;
  std::int64_t columns;
  std::vector<double> scalars;

  std::shared_ptr<detail::LaunchState> operator()(KernelArguments operands) const {
    const std::vector<Matrix> arrays = matrices_of(operands, "a reduction");
    check_arrays(*plan, arrays);
    if (arrays[0].rows() != rows || arrays[0].columns() != columns) {
      reject("the input is {} x {}, but the launch was bound for {} x {}: bind it again",
             arrays[0].rows(), arrays[0].columns(), rows, columns);
    }
    if (!takes_inputs(*program, arrays)) {
      reject("the launch was bound for rows aligned to {} bytes, and these are not: bind it again",
             program->alignment());
    }
    auto launch = std::make_shared<detail::LaunchState>(state_of(plan->device));
    program->bind(arrays, *launch, scalars);
    return launch;
  }
};

}  // namespace

ReducePlan Device::plan(const Reduce& reduce, const PlanOptions& options) const {
  check_description(reduce);
  check_arithmetic(*this, reduce.dtype);
  constexpr std::int64_t widest_load = 16;
  const std::int64_t alignment =
      std::min(alignment_class(options.alignment, reduce.dtype), widest_load);
  const Reduce expected = with_shape(reduce, standard_bytes(*this));
  // Beyond the standard size the winner no longer changes, so tuning never needs more memory.
  const Reduce tuned = cut_to(expected, standard_bytes(*this));

  const Job job{
      .problem = problem_of(expected),
      .features = features(expected, alignment),
      .last_resort = {"reduce-rows", {{"aligned", 0}}},
      .key = [&] { return tuning_key(tuned, alignment); },
      .make_scratch =
          [&] {
            return std::make_unique<ReduceScratch>(*this, cut_to(tuned, free_memory(*this) / 2),
                                                   alignment);
          },
  };
  return ReducePlan(std::make_shared<detail::ReducePlanState>(*this, expected, alignment,
                                                              select_kernels(*this, job, options)));
}

std::vector<GeneratedKernel> generate(const Reduce& reduce, const GenerateOptions& options) {
  check_description(reduce);
  constexpr std::uint64_t typical_bytes = 512 << 20;
  const Reduce expected = with_shape(reduce, typical_bytes);
  Parameters known = features(expected, any_value);
  if (reduce.rows == 0) known["rows"] = known["bytes"] = any_value;
  if (reduce.columns == 0) known["columns"] = known["row_bytes"] = known["bytes"] = any_value;
  return generate_kernels(problem_of(expected), known, options);
}

Launch ReducePlan::bind(std::span<const Matrix> inputs, const Matrix& result,
                        std::span<const double> scalars) const {
  std::vector<Matrix> arrays(inputs.begin(), inputs.end());
  arrays.push_back(result);
  check_arrays(*state_, arrays);
  check_scalars(state_->reduce, scalars);

  const auto& [chosen, fallback, explanation] = state_->kernels;
  const Program& program = takes_inputs(chosen, arrays) ? chosen : fallback.value();
  const auto launch = std::make_shared<detail::LaunchState>(state_of(state_->device));
  program.bind(arrays, *launch, scalars);
  launch->rebinder = std::make_shared<detail::Rebinder>(
      ReduceRebinder{state_, &program, arrays[0].rows(), arrays[0].columns(),
                     std::vector(scalars.begin(), scalars.end())});
  return Launch(launch);
}

const Explanation& ReducePlan::explain() const { return state_->kernels.explanation; }

Measurement ReducePlan::measure() const {
  const auto& [device, reduce, alignment, kernels] = *state_;
  const std::scoped_lock lock(state_of(device)->quiet);
  ReduceScratch scratch(device, reduce, alignment);
  std::vector<Launch> rotation;
  for (const std::vector<Matrix>& set : scratch.sets())
    rotation.push_back(bind(std::span(set).first(set.size() - 1), set.back(), scratch.scalars()));
  return check_and_time(device, scratch, rotation, reduce.columns,
                        input_bytes(reduce) + scratch.sets()[0].back().buffer().size());
}

}  // namespace kiln
