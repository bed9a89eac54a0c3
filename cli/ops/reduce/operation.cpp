#include <memory>

#include "ops/reduce/reduce.hpp"

namespace kiln::cli {
namespace reduce {
namespace {

constexpr const char* all_help = "One value for the whole matrix, not one for each row";

constexpr const char* run_help = R"(
The error norm is sum((E / (atol + rtol*|U|))^2). Each tolerance is 0 by default, and one must be
positive. The results of f16 and bf16 are f32.
)";

constexpr const char* cases_help = R"(
Each combination of the lists is a case, named ROWSxCOLS-OP, with -all added for --all. If one size
is left out, the inputs come to 512 MB, or 16 MB on a CPU. In a list, a case has the key rows or
cols, and may have dtype, op and all.

With no sizes, all but gen take the standard set: rows of 32, 128, 1,000, 1,024, 4,096, 16,384,
65,536 and 2^20 columns, then 4 rows and 1 row. Unless --op is given, the error norm of one row
follows.
)";

Computation add_run(Parser parser) {
  const auto options = std::make_shared<RunOptions>();
  parser.files("files", options->files, "X; or X Y for dot; or E U for error-norm").require();
  parser.value("--op", options->reduce.op, op_kind(), "Default: sum");
  parser.flag("--all", options->reduce.all, all_help);
  parser.value("--atol", options->atol, number_from_zero(), "The error norm's absolute tolerance");
  parser.value("--rtol", options->rtol, number_from_zero(), "The error norm's relative tolerance");
  parser.value("--dtype", options->reduce.dtype, dtype_kind(), "Of the inputs. Default: f64");
  parser.footer(run_help);
  return
      [options](const Placement& placement) { return std::vector{compute(*options, placement)}; };
}

CaseSource add_cases(Parser parser, Purpose purpose) {
  const auto options = std::make_shared<CaseOptions>();
  Spec& given = options->given;
  parser.list("--rows", given.rows, size_kind(), "Default: enough to fill the device");
  parser.list("--cols", given.columns, size_kind(), "Default: enough to fill the device");
  parser.list("--op", given.ops, op_kind(), "Default: sum");
  parser.flag("--all", given.all, all_help);
  parser.list("--dtype", given.dtypes, dtype_kind(), "Default: f64");
  parser.value("--cases", options->list, any_text("FILE"), "A JSON list of cases");
  parser.footer(cases_help);
  return [options, purpose] { return load_cases(*options, purpose); };
}

}  // namespace
}  // namespace reduce

const Operation reduce_operation{.name = "reduce",
                                 .summary = "A sum, extreme or norm of each row, or of all rows",
                                 .counts_flops = false,
                                 .add_run = reduce::add_run,
                                 .add_cases = reduce::add_cases};

}  // namespace kiln::cli
