#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fail.hpp"
#include "json/case_list.hpp"
#include "ops/cholesky/cholesky.hpp"
#include "ops/combinations.hpp"

namespace kiln::cli::cholesky {
namespace {

using Step = Cholesky::Step;

// The most elements of A, or of B, in a batch whose size is left open.
constexpr std::int64_t gpu_elements = 1 << 26, cpu_elements = 1 << 20;

/// Whole register tiles, and orders that rigid-body simulators have.
Spec standard_set(Spec spec) {
  spec.orders = {16, 32, 35, 64, 92, 159, 318};
  if (spec.right_hand_sides.empty() && spec.solves.empty()) spec.right_hand_sides = {0, 1};
  return spec;
}

std::string step_label(Step step) {
  if (step == Step::factor) return "factor";
  return step == Step::factor_solve ? "solve" : std::string("solve-") + solve_name(step);
}

/// To leading order, for one matrix.
double flops_of(Step step, double order, double nrhs) {
  const double factor = order * order * order / 3, triangle = order * order * nrhs;
  if (step == Step::solve_lower || step == Step::solve_upper) return triangle;
  return (step == Step::solve ? 0 : factor) + 2 * triangle;
}

/// A batch of 0 is left open.
Case case_of(Cholesky problem, std::int64_t elements) {
  const std::int64_t order = problem.order, nrhs = problem.right_hand_sides;
  if (nrhs == 0) problem = {.order = order, .dtype = problem.dtype, .batch = problem.batch};
  if (problem.batch == 0) {
    const std::int64_t fitting =
        std::max<std::int64_t>(elements / order / std::max(order, nrhs), 1);
    problem.batch = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(fitting));
  }
  const std::string dtype(name_of(problem.dtype));
  return {.facts = {"cholesky",
                    fmt::format("{}x{}-{}", order, problem.batch, step_label(problem.step)),
                    dtype,
                    {{"order", order}, {"batch", problem.batch}, {"nrhs", nrhs}}},
          .summary = fmt::format("{} matrices of order {}, {} right-hand side{}, {}", problem.batch,
                                 order, nrhs, nrhs == 1 ? "" : "s", dtype),
          .problem = problem,
          .free_size = "batch",
          .flops_per_column =
              flops_of(problem.step, static_cast<double>(order), static_cast<double>(nrhs))};
}

/// Adds each step that `spec` asks for, of one batch.
void add_steps(std::vector<Case>& cases, const Spec& spec, Cholesky batch, std::int64_t elements) {
  for (const std::int64_t nrhs : or_default(spec.right_hand_sides, spec.solves.empty() ? 0 : 1)) {
    for (const Step step : or_default(spec.solves, Step::factor_solve)) {
      batch.step = step;
      batch.right_hand_sides = nrhs;
      add_once(cases, case_of(batch, elements));
    }
  }
}

std::vector<Case> cases_of(const std::vector<Spec>& specs, std::int64_t elements) {
  std::vector<Case> cases;
  for (const Spec& spec : specs) {
    for (const DType dtype : or_default(spec.dtypes, DType::f64)) {
      for (const std::int64_t order : spec.orders) {
        for (const std::int64_t batch : or_default(spec.batches, 0)) {
          add_steps(cases, spec, {.order = order, .dtype = dtype, .batch = batch}, elements);
        }
      }
    }
  }
  return cases;
}

std::vector<Spec> specs_of(const CaseOptions& options, Purpose purpose) {
  if (options.list.empty()) {
    if (!options.given.orders.empty()) return {options.given};
    if (purpose == Purpose::generate) reject("give --order, or give --cases");
    return {standard_set(options.given)};
  }
  std::vector<Spec> specs;
  for (const ListedCase& listed :
       ListedCase::read_all(options.list, {"order", "batch", "nrhs", "solve", "dtype"})) {
    Spec& spec = specs.emplace_back(options.given);
    listed.fill(spec.orders, "order", order_kind());
    listed.fill(spec.batches, "batch", batch_kind());
    listed.fill(spec.right_hand_sides, "nrhs", nrhs_kind());
    listed.fill(spec.solves, "solve", solve_kind());
    listed.fill(spec.dtypes, "dtype", dtype_kind());
    if (spec.orders.empty()) listed.fail("expected an object with the key 'order'");
  }
  return specs;
}

}  // namespace

const char* solve_name(Step step) {
  if (step == Step::solve_lower) return "lower";
  if (step == Step::solve_upper) return "upper";
  return step == Step::solve ? "factored" : "fused";
}

Workload load_cases(const CaseOptions& options, Purpose purpose) {
  const std::vector<Spec> specs = specs_of(options, purpose);
  return {cases_of(specs, gpu_elements), cases_of(specs, cpu_elements), {{"nrhs", 5}}};
}

}  // namespace kiln::cli::cholesky
