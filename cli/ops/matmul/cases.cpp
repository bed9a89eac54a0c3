#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "fail.hpp"
#include "harness/hash.hpp"
#include "json/case_list.hpp"
#include "matrix_files/matrix_file.hpp"
#include "ops/matmul/matmul.hpp"
#include "ops/operands.hpp"

namespace kiln::cli::matmul {
namespace {

std::string example_case_list() {
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return prefix / KILN_EXAMPLE_FOLDER / "cases.json";
}

Spec spec_of(const ListedCase& listed, const Spec& overrides) {
  const auto setting = [&](const auto& given, const std::string& key, const auto& kind) {
    const auto value = listed.value(key, kind);
    return given ? given : value;
  };
  Spec spec{listed.paths("a"),
            setting(overrides.dtype, "dtype", dtype_kind()),
            setting(overrides.alpha, "alpha", finite_number()),
            setting(overrides.beta, "beta", finite_number()),
            setting(overrides.columns, "n", columns_kind()),
            setting(overrides.layout, "layout", layout_kind()),
            listed.flag("kron")};
  if (spec.operators.empty()) listed.fail("expected an object with the key 'a'");
  return spec;
}

/// The multiply-adds for one column, factor by factor.
std::int64_t factored_work(const Kron& product) {
  std::int64_t work = 0;
  for (std::int64_t values = product.columns(); const Operator& factor : product.factors()) {
    const std::int64_t lines = values / factor.columns();
    work += lines * std::ssize(factor.entries());
    values = lines * factor.rows();
  }
  return work;
}

/// The terms of a sum count as one operator, side by side. A Kronecker product's non-zeros are
/// those of its factors.
Case case_of(const Spec& spec) {
  Matmul product = load_product(spec);
  std::string name;
  for (const std::filesystem::path file : spec.operators) {
    name += (name.empty() ? "" : spec.is_kron ? "*" : "+") + file.stem().string();
  }
  const std::span<const Operator> operators = spec.is_kron ? product.krons[0].factors() : product.a;
  const std::int64_t m = spec.is_kron ? product.krons[0].rows() : product.a[0].rows();
  const std::int64_t n = product.columns;
  std::int64_t k = spec.is_kron ? product.krons[0].columns() : 0;
  std::int64_t nnz = 0;
  Hash hash;
  for (const Operator& term : operators) {
    k += spec.is_kron ? 0 : term.columns();
    nnz += std::ssize(term.entries());
    hash.add(fmt::format("|{}x{}|", term.rows(), term.columns()));
    hash.add({reinterpret_cast<const char*>(term.entries().data()), term.entries().size_bytes()});
  }
  const std::string dtype(name_of(product.dtype));
  const std::int64_t multiply_adds = spec.is_kron ? factored_work(product.krons[0]) : nnz;
  const ProductLayout::Kind layout = product.layout.b;
  Case made{.facts = {"matmul",
                      name,
                      dtype,
                      {{"m", m},
                       {"k", k},
                       {"nnz", nnz},
                       {"n", n > 0 ? Field::Value(n) : Field::Value()},
                       {"alpha", product.alpha},
                       {"beta", product.beta}}},
            .summary = fmt::format("{} x {}, {} non-zeros, {}, alpha {}, beta {}", m, k, nnz, dtype,
                                   product.alpha, product.beta),
            .problem = std::move(product),
            .free_size = "n",
            .flops_per_column = 2 * static_cast<double>(multiply_adds),
            .digest = hash.hex()};
  if (layout != ProductLayout::Kind::interleaved) {
    made.facts.fields.push_back({"arrays", std::string(name_of(layout))});
    made.summary += fmt::format(", {}", name_of(layout));
  }
  if (spec.is_kron) made.facts.fields.push_back({"kron", true});
  return made;
}

}  // namespace

Matmul load_product(const Spec& spec) {
  if (!spec.is_kron && spec.operators.size() > Matmul::max_terms) {
    reject("the sum that starts with {} has {} terms, and the limit is {}", spec.operators.front(),
           spec.operators.size(), Matmul::max_terms);
  }
  Matmul product{.dtype = spec.dtype.value_or(DType::f64),
                 .alpha = spec.alpha.value_or(1),
                 .beta = spec.beta.value_or(0),
                 .columns = spec.columns.value_or(0)};
  if (spec.layout) product.layout = {*spec.layout, *spec.layout};
  std::vector<Operator>& terms = product.a;
  for (const std::string& file : spec.operators) {
    terms.push_back(read_operator(file));
    require_in_range(terms.back(), product.alpha, product.dtype, file);
    if (!spec.is_kron && terms.back().rows() != terms.front().rows()) {
      reject(
          "{} has {} rows and {} has {}, but a sum's operators must have as many rows "
          "as each other",
          spec.operators.front(), terms.front().rows(), file, terms.back().rows());
    }
  }
  if (spec.is_kron) {
    product.krons.emplace_back(std::vector<Kron>(terms.begin(), terms.end()));
    terms.clear();
  }
  return product;
}

Workload load_cases(CaseOptions options, Purpose purpose) {
  const std::vector<std::string> files = std::exchange(options.given.operators, {});
  if (options.sum && options.given.is_kron) reject("give --sum or --kron, but not both");
  if (files.empty() && options.list.empty()) {
    if (purpose != Purpose::bench) reject("name at least one operator file, or give --cases");
    options.list = example_case_list();
  }
  std::vector<Spec> specs;
  for (const std::string& file : files) {
    if (specs.empty() || !(options.sum || options.given.is_kron)) specs.push_back(options.given);
    specs.back().operators.push_back(file);
  }
  if (!options.list.empty()) {
    for (const ListedCase& listed : ListedCase::read_all(
             options.list, {"a", "dtype", "alpha", "beta", "n", "layout", "kron"})) {
      specs.push_back(spec_of(listed, options.given));
    }
  }

  Workload workload{.columns = {{"m", 5}, {"k", 5}, {"nnz", 7}, {"n", 10}, {"beta", 5}}};
  for (const Spec& spec : specs) workload.cases.push_back(case_of(spec));
  return workload;
}

}  // namespace kiln::cli::matmul
