#include <memory>

#include "ops/matmul/matmul.hpp"

namespace kiln::cli {
namespace matmul {
namespace {

constexpr const char* cases_help = R"(
A case is named by its files' stems, joined by + or *. With no operators, bench runs the examples
that come with kiln. In a list, a case has the key a, with a list of files, and may have dtype,
alpha, beta, n, layout and kron.
)";

void add_product(Parser parser, Spec& product) {
  parser.value("--dtype", product.dtype, dtype_kind(), "Default: f64");
  parser.value("--alpha", product.alpha, finite_number(), "Default: 1");
  parser.value("--beta", product.beta, finite_number(), "Default: 0");
}

Computation add_run(Parser parser) {
  const auto options = std::make_shared<RunOptions>();
  parser.files("files", options->files, "A B [A2 B2 ...]: Matrix Market, .npy or plain text")
      .require();
  parser.value("--c", options->c, any_text("FILE"), "The C that beta scales");
  add_product(parser, options->product);
  return
      [options](const Placement& placement) { return std::vector{compute(*options, placement)}; };
}

CaseSource add_cases(Parser parser, Purpose purpose) {
  const auto options = std::make_shared<CaseOptions>();
  const Option files = parser.files("A", options->given.operators, "Operators, a case each");
  parser.flag("--sum", options->sum, "Make the operators one case, A*B + A2*B2 + ...").needs(files);
  parser.flag("--kron", options->given.is_kron, "Make the operators one case, kron(A, A2, ...)*B")
      .needs(files);
  parser.value("--layout", options->given.layout, layout_kind(),
               "Of B and C; packed is (elements, nodes). Default: interleaved");
  parser.value("--cases", options->list, any_text("FILE"), "A JSON list of cases");
  add_product(parser, options->given);
  if (purpose != Purpose::generate) {
    parser.value("--n", options->given.columns, columns_kind(),
                 "Columns of B and C. Default: 0, to fill the device");
  }
  parser.footer(cases_help);
  return [options, purpose] { return load_cases(*options, purpose); };
}

}  // namespace
}  // namespace matmul

const Operation matmul_operation{
    .name = "matmul",
    .summary = "C = alpha*A*B + beta*C, for a small constant operator A",
    .counts_flops = true,
    .add_run = matmul::add_run,
    .add_cases = matmul::add_cases};

}  // namespace kiln::cli
