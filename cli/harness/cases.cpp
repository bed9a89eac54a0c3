#include "harness/cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "json/case_list.hpp"
#include "kiln/error.hpp"
#include "matrix_files/matrix_market.hpp"

namespace kiln::cli {
namespace {

Case load_case(const CaseSpec& spec, const CaseSpec& overrides) {
  if (spec.operators.size() > Matmul::max_terms) {
    throw Error(Status::invalid_argument,
                fmt::format("the sum that starts with {} has {} terms, and the limit is {}",
                            spec.operators.front(), spec.operators.size(), Matmul::max_terms));
  }
  Case result{.matmul = {.dtype = overrides.dtype.value_or(spec.dtype.value_or(DType::f64)),
                         .alpha = overrides.alpha.value_or(spec.alpha.value_or(1)),
                         .beta = overrides.beta.value_or(spec.beta.value_or(0))},
              .columns = overrides.columns.value_or(spec.columns.value_or(0))};
  std::vector<Operator>& terms = result.matmul.a;
  for (const std::string& file : spec.operators) {
    if (!terms.empty()) result.name += '+';
    result.name += std::filesystem::path(file).stem().string();
    terms.push_back(read_operator(file));
    if (terms.back().rows() != terms.front().rows()) {
      throw Error(
          Status::invalid_argument,
          fmt::format("{} has {} rows and {} has {}, but a sum's operators must have as "
                      "many rows as each other",
                      spec.operators.front(), terms.front().rows(), file, terms.back().rows()));
    }
  }
  return result;
}

}  // namespace

std::vector<Case> load_cases(const CaseOptions& options) {
  std::vector<CaseSpec> specs;
  for (const std::string& file : options.given.operators) {
    if (specs.empty() || !options.sum) specs.emplace_back();
    specs.back().operators.push_back(file);
  }
  if (!options.list.empty()) {
    const std::vector<CaseSpec> listed = read_case_list(options.list);
    specs.insert(specs.end(), listed.begin(), listed.end());
  }
  if (specs.empty()) {
    throw Error(Status::invalid_argument, "name at least one operator file, or give --cases");
  }

  std::vector<Case> cases;
  cases.reserve(specs.size());
  for (const CaseSpec& spec : specs) cases.push_back(load_case(spec, options.given));
  return cases;
}

std::string example_case_list() {
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return prefix / KILN_EXAMPLE_FOLDER / "cases.json";
}

DType widest_dtype(const std::vector<Case>& cases) {
  const auto is_f64 = [](const Case& problem) { return problem.matmul.dtype == DType::f64; };
  return std::ranges::any_of(cases, is_f64) ? DType::f64 : DType::f32;
}

CaseFacts facts_of(const Case& problem) {
  const Matmul& matmul = problem.matmul;
  CaseFacts facts{.name = problem.name,
                  .dtype = std::string(name_of(matmul.dtype)),
                  .m = matmul.a.front().rows(),
                  .n = problem.columns,
                  .alpha = matmul.alpha,
                  .beta = matmul.beta};
  for (const Operator& term : matmul.a) {
    facts.k += term.columns();
    facts.nnz += std::ssize(term.entries());
  }
  return facts;
}

}  // namespace kiln::cli
