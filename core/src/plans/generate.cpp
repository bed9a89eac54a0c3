#include "kiln/generate.hpp"

#include <algorithm>

#include "fail.hpp"
#include "plans/matmul_problem.hpp"
#include "tuning/contender.hpp"
#include "tuning/parallel.hpp"

namespace kiln {
namespace {

GeneratedKernel describe(const Contender& contender, const Target& target) {
  const Trial& trial = contender.trial();
  if (trial.outcome == Trial::Outcome::failed)
    fail(Status::failed, "{}: {}", trial.variant, trial.reason);
  if (!contender.running()) return {.variant = trial.variant, .refusal = trial.reason};

  const Candidate& candidate = contender.candidate();
  return {.variant = trial.variant,
          .source = candidate.source,
          .extension = target.language == Language::ptx ? "ptx" : target.dialect.extension,
          .entries = candidate.entries,
          .tables = candidate.tables,
          .alignment = static_cast<std::size_t>(candidate.alignment),
          .column_multiple = candidate.column_multiple,
          .layout = candidate.layout,
          .binary = contender.binary().code,
          .resources = trial.resources};
}

}  // namespace

std::vector<GeneratedKernel> generate(const Matmul& matmul, const GenerateOptions& options) {
  const matmul::Product product = make_product(matmul);
  const Plugin& plugin = Plugin::load(options.backend);
  const auto target =
      plugin.call(&kiln_abi_plugin::target, abi_bytes(options.architecture)).as<Target>();
  const Catalog catalog(plugin, target);
  const std::vector<Rule> rules = catalog.rules("matmul");

  // The candidates for a wide, aligned problem, and then those that only an unaligned one has.
  constexpr std::int64_t aligned = 128;
  std::vector<Listing> listings =
      list_variants(rules, features(product, Matmul::max_columns, aligned), options.variant);
  for (const Listing& other :
       list_variants(rules, features(product, Matmul::max_columns, product.element_bytes()),
                     options.variant)) {
    const auto same = std::ranges::find(listings, other.variant, &Listing::variant);
    if (same == listings.end()) {
      listings.push_back(other);
    } else if (other.objection.empty()) {
      *same = other;
    }
  }

  std::vector<Contender> field = to_contenders(std::move(listings));
  generate_all(field, catalog, to_problem(product), aligned);
  if (options.compile) {
    parallel_for(field.size(), [&](std::size_t i) { field[i].compile(plugin, nullptr, target); });
  }
  std::vector<GeneratedKernel> kernels;
  kernels.reserve(field.size());
  for (const Contender& contender : field) kernels.push_back(describe(contender, target));
  return kernels;
}

}  // namespace kiln
