#include <memory>

#include "ops/cholesky/cholesky.hpp"

namespace kiln::cli {
namespace cholesky {
namespace {

constexpr const char* run_help = R"(
L is printed with zeros above its diagonal. There is a warning if A's upper triangle is neither zero
nor the mirror of the lower. If A is not positive definite, the message names the first pivot that
fails, counted from 1.
)";

constexpr const char* cases_help = R"(
--solve factored solves L*L^T*X = B, lower solves L*X = B, and upper solves L^T*X = B. The default
batch is the largest power of two that keeps A and B each within 2^26 elements, or 2^20 on a CPU.

Each combination of the lists is a case, named ORDERxBATCH-factor, or -solve if it is fused, or else
-solve-HOW. In a list, a case has the key order, and may have dtype, batch, nrhs and solve. With no
order, all but gen take the standard set: the orders 16, 32, 35, 64, 92, 159 and 318, each with
--nrhs 0,1.
)";

Computation add_run(Parser parser) {
  const auto options = std::make_shared<RunOptions>();
  parser.value("A", options->a, any_text("FILE"), "Only its lower triangle is read").require();
  parser.value("--rhs", options->b, any_text("FILE"), "B. Prints the X of A*X = B in place of L");
  parser.value("--min-pivot", options->min_pivot, positive_number(),
               "Raise smaller pivots to this, instead of failing");
  parser.value("--dtype", options->dtype, dtype_kind(), "Default: f64");
  parser.footer(run_help);
  return
      [options](const Placement& placement) { return std::vector{compute(*options, placement)}; };
}

CaseSource add_cases(Parser parser, Purpose purpose) {
  const auto options = std::make_shared<CaseOptions>();
  Spec& given = options->given;
  parser.list("--order", given.orders, order_kind(), "Rows and columns of each A");
  parser.list("--batch", given.batches, batch_kind(), "Default: enough to fill the device");
  parser.list("--nrhs", given.right_hand_sides, nrhs_kind(),
              "Right-hand sides. Default: 0, to factor only");
  parser.list("--solve", given.solves, solve_kind(),
              "fused, the default, starts from A, and the others from L");
  parser.list("--dtype", given.dtypes, dtype_kind(), "Default: f64");
  parser.value("--cases", options->list, any_text("FILE"), "A JSON list of cases");
  parser.footer(cases_help);
  return [options, purpose] { return load_cases(*options, purpose); };
}

}  // namespace
}  // namespace cholesky

const Operation cholesky_operation{
    .name = "cholesky",
    .summary = "A = L*L^T and A*X = B, for small positive definite A",
    .counts_flops = true,
    .add_run = cholesky::add_run,
    .add_cases = cholesky::add_cases};

}  // namespace kiln::cli
