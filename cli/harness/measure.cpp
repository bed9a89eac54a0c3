#include "harness/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <string_view>

#include "harness/devices.hpp"
#include "kiln/error.hpp"

namespace kiln::cli {
namespace {

/// Plans a case and hands the plan to `use`, with all that they have in common noted in `result`.
template <class Use>
void with_plan(const Device& device, const Case& problem, PlanOptions options, Result& result,
               const Use& use) {
  using Clock = std::chrono::steady_clock;
  result = {facts_of(problem), label_of(device.info()), device.info().name};
  options.columns = problem.columns;
  try {
    const Clock::time_point start = Clock::now();
    const MatmulPlan plan = device.plan(problem.matmul, options);
    result.plan_s = std::chrono::duration<double>(Clock::now() - start).count();
    use(plan);
  } catch (const Error& error) {
    result.reason = error.what();
    switch (error.status()) {
      case Status::invalid_argument:
        throw Error(error.status(), fmt::format("{}: {}", problem.name, error.what()));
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

double floor_seconds(const CaseFacts& facts, const Measurement& measured, const Rates& rates) {
  const double traffic = static_cast<double>(measured.bytes) / rates.copy_bytes;
  const double flops = 2 * static_cast<double>(facts.nnz) * static_cast<double>(facts.n);
  return rates.gemm_flops ? std::max(traffic, flops / *rates.gemm_flops) : traffic;
}

/// FNV-1a, because `std::hash` may differ between builds.
class Hash {
 public:
  void add(std::string_view bytes) {
    for (const unsigned char byte : bytes) value_ = (value_ ^ byte) * 0x100000001b3;
  }
  std::string hex() const { return fmt::format("{:016x}", value_); }

 private:
  std::uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace

TuneResult tune_case(const Device& device, const Case& problem, const PlanOptions& options) {
  TuneResult result;
  result.alignment = options.alignment;
  with_plan(device, problem, options, result, [&](const MatmulPlan& plan) {
    result.explanation = plan.explain();
    if (const Trial* trial = faulty_trial(plan.explain())) {
      result.verdict = trial->outcome == Trial::Outcome::wrong ? Verdict::wrong : Verdict::failed;
      result.reason = fmt::format("{}: {}", trial->variant, trial->reason);
    }
  });
  return result;
}

BenchResult bench_case(const Device& device, const Case& problem, const PlanOptions& options,
                       const Rates& rates) {
  BenchResult result;
  result.fingerprint = fingerprint(device, problem, options, rates);
  with_plan(device, problem, options, result, [&](const MatmulPlan& plan) {
    result.variant = plan.explain().variant;
    if (const Trial* trial = faulty_trial(plan.explain())) {
      result.warning = fmt::format("passed over {}: {}", trial->variant, trial->reason);
    }
    const Measurement measured = plan.measure();
    result.facts.n = measured.columns;
    result.timing = {.time_us = 1e6 * measured.seconds,
                     .spread = measured.spread,
                     .floor_us = 1e6 * floor_seconds(result.facts, measured, rates),
                     .error = measured.error};
    if (!(measured.error <= 1)) {  // A NaN is wrong too.
      result.verdict = Verdict::wrong;
      result.reason =
          fmt::format("{}: the error is {:.3g} times its bound", result.variant, measured.error);
    }
  });
  return result;
}

std::string fingerprint(const Device& device, const Case& problem, const PlanOptions& options,
                        const Rates& rates) {
  const Matmul& matmul = problem.matmul;
  Hash hash;
  hash.add(fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", label_of(device.info()),
                       device.info().name, problem.name, kiln::name_of(matmul.dtype), matmul.alpha,
                       matmul.beta, problem.columns, static_cast<int>(options.tune),
                       options.alignment, options.variant, rates.gemm_flops.value_or(0)));
  for (const Operator& term : matmul.a) {
    hash.add(fmt::format("|{}x{}|", term.rows(), term.columns()));
    hash.add({reinterpret_cast<const char*>(term.entries().data()), term.entries().size_bytes()});
  }
  return hash.hex();
}

}  // namespace kiln::cli
