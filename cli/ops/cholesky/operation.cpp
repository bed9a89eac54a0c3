#include <memory>

#include "ops/cholesky/cholesky.hpp"

namespace kiln::cli {
namespace cholesky {
namespace {

Computation add_run(Parser parser) {
  const auto options = std::make_shared<RunOptions>();
  parser.value("A", options->a, any_text("FILE"), "Only its lower triangle is read").require();
  parser.value("--rhs", options->b, any_text("FILE"), "B. Prints the X of A*X = B in place of L");
  parser.value("--min-pivot", options->min_pivot, positive_number(),
               "Raise smaller pivots to this, instead of failing");
  parser.value("--dtype", options->dtype, dtype_kind(), "Default: f64");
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
  if (purpose != Purpose::generate) parser.footer("With no order, takes the standard set.");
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
