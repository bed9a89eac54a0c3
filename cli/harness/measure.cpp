#include "harness/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <variant>

#include "fail.hpp"
#include "harness/devices.hpp"
#include "harness/hash.hpp"

namespace kiln::cli {
namespace {

/// Plans a case and hands the plan to `use`, with all that they have in common noted in `result`.
template <class Use>
void with_plan(const Device& device, const Case& item, const PlanOptions& options, Result& result,
               const Use& use) {
  using Clock = std::chrono::steady_clock;
  result = {item.facts, label_of(device.info()), device.info().name};
  const auto plan_and_use = [&](const auto& problem) {
    const Clock::time_point start = Clock::now();
    const auto plan = device.plan(problem, options);
    result.plan_s = std::chrono::duration<double>(Clock::now() - start).count();
    use(plan);
  };
  try {
    std::visit(plan_and_use, item.problem);
  } catch (const Error& error) {
    result.reason = error.what();
    switch (error.status()) {
      case Status::invalid_argument:
        fail(error.status(), "{}: {}", item.facts.name, error.what());
      case Status::unsupported:
        result.verdict = Verdict::unsupported;
        break;
      case Status::unavailable:
        result.verdict = Verdict::unavailable;
        break;
      case Status::out_of_memory:
      case Status::failed:
        result.verdict = Verdict::failed;
        break;
    }
  }
}

/// A candidate that was wrong, or else one that failed, or else null.
const Trial* faulty_trial(const Explanation& explanation) {
  for (const Trial::Outcome outcome : {Trial::Outcome::wrong, Trial::Outcome::failed}) {
    const auto found = std::ranges::find(explanation.trials, outcome, &Trial::outcome);
    if (found != explanation.trials.end()) return &*found;
  }
  return nullptr;
}

double floor_seconds(const Case& item, const Measurement& measured, const Rates& rates) {
  const double traffic = static_cast<double>(measured.bytes) / rates.copy_bytes;
  const double flops = item.flops_per_column * static_cast<double>(measured.size);
  const std::optional<double> peak = rates.gemm_flops ? rates.gemm_flops : rates.fma_flops;
  return peak ? std::max(traffic, flops / *peak) : traffic;
}

/// Notes in `result` the size that was measured, and a wrong answer.
Timing judge(const Case& item, const Measurement& measured, const std::string& variant,
             const Rates& rates, Result& result) {
  for (Field& field : result.facts.fields) {
    if (field.name == item.free_size) field.value = measured.size;
  }
  if (!(measured.error <= 1)) {  // A NaN is wrong too.
    result.verdict = Verdict::wrong;
    result.reason = fmt::format("{}: the error is {:.3g} times its bound", variant, measured.error);
  }
  return {.time_us = 1e6 * measured.seconds,
          .spread = measured.spread,
          .floor_us = 1e6 * floor_seconds(item, measured, rates),
          .error = measured.error};
}

}  // namespace

FmaRates FmaRates::of(const Device& device) {
  return {detail::measure_fma_rate(device, DType::f64),
          detail::measure_fma_rate(device, DType::f32)};
}

const char* tune_name(Tune tune) {
  return std::array{"model", "stored", "cached", "fresh"}.at(static_cast<std::size_t>(tune));
}

TuneResult tune_case(const Device& device, const Case& item, const PlanOptions& options,
                     const std::optional<Rates>& rates) {
  TuneResult result;
  result.alignment = options.alignment;
  with_plan(device, item, options, result, [&](const auto& plan) {
    result.explanation = plan.explain();
    if (const Trial* trial = faulty_trial(plan.explain())) {
      result.verdict = trial->outcome == Trial::Outcome::wrong ? Verdict::wrong : Verdict::failed;
      result.reason = fmt::format("{}: {}", trial->variant, trial->reason);
    }
    if (!rates) return;
    result.measured = plan.measure();
    result.timing = judge(item, *result.measured, plan.explain().variant, *rates, result);
  });
  return result;
}

BenchResult bench_case(const Device& device, const Case& item, const PlanOptions& options,
                       const Rates& rates) {
  BenchResult result;
  result.fingerprint = fingerprint(device, item, options, rates);
  with_plan(device, item, options, result, [&](const auto& plan) {
    result.variant = plan.explain().variant;
    if (const Trial* trial = faulty_trial(plan.explain())) {
      result.warning = fmt::format("passed over {}: {}", trial->variant, trial->reason);
    }
    result.timing = judge(item, plan.measure(), result.variant, rates, result);
  });
  return result;
}

std::string fingerprint(const Device& device, const Case& item, const PlanOptions& options,
                        const Rates& rates) {
  // Saved results hold it, so it is made of nothing that a later release may reword or renumber.
  Hash hash;
  hash.add(fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", label_of(device.info()), device.info().name,
                       item.facts.op, item.facts.name, item.facts.dtype, item.digest,
                       tune_name(options.tune), options.alignment, options.variant,
                       rates.gemm_flops.value_or(0)));
  for (const Field& field : item.facts.fields) {
    const auto add = [&]<class T>(const T& value) {
      if constexpr (!std::same_as<T, std::monostate>)
        hash.add(fmt::format("|{}={}", field.name, value));
    };
    std::visit(add, field.value);
  }
  return hash.hex();
}

}  // namespace kiln::cli
