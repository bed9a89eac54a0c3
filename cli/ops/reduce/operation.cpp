#include <memory>

#include "ops/reduce/reduce.hpp"

namespace kiln::cli {
namespace reduce {
namespace {

constexpr const char* all_help = "One value for the whole matrix, not one for each row";

Computation add_run(Parser parser) {
  const auto options = std::make_shared<RunOptions>();
  parser.files("files", options->files, "X; or X Y for dot; or E U for error-norm").require();
  parser.value("--op", options->reduce.op, op_kind(), "Default: sum");
  parser.flag("--all", options->reduce.all, all_help);
  parser.value("--atol", options->atol, number_from_zero(), "The error norm's absolute tolerance");
  parser.value("--rtol", options->rtol, number_from_zero(), "The error norm's relative tolerance");
  parser.value("--dtype", options->reduce.dtype, dtype_kind(), "Of the inputs. Default: f64");
  parser.footer("The error norm is sum((E / (atol + rtol*|U|))^2).");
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
  if (purpose != Purpose::generate) parser.footer("With no sizes, takes the standard set.");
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
