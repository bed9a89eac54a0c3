#include <limits>

#include "builder/declared.hpp"
#include "fail.hpp"
#include "plans/operation.hpp"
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
          .architecture = target.architecture,
          .extension = target.language == Language::ptx ? "ptx" : target.dialect.extension,
          .entries = candidate.entries,
          .tables = candidate.tables,
          .alignment = static_cast<std::size_t>(candidate.alignment),
          .column_multiple = candidate.column_multiple,
          .layout = candidate.layout,
          .binary = contender.binary().code,
          .resources = trial.resources,
          .notes = candidate.notes};
}

}  // namespace

std::vector<GeneratedKernel> generate_kernels(const Operation& operation,
                                              const GenerateOptions& options) {
  const Problem problem = operation.problem({});
  const Parameters features = operation.features({});
  const Plugin& plugin = Plugin::load(options.backend);
  const Target target = detail::target_of(options.backend, options.architecture);
  const Catalog catalog(plugin, target);
  const std::vector<Rule> rules = catalog.rules(problem.operation);

  std::vector<Contender> field = to_contenders(list_variants(rules, features, options.variant));
  generate_all(field, catalog, problem, std::numeric_limits<std::int64_t>::max());
  if (options.compile) {
    parallel_for(field.size(), [&](std::size_t i) { field[i].compile(plugin, nullptr, target); });
  }
  std::vector<GeneratedKernel> kernels;
  kernels.reserve(field.size());
  for (const Contender& contender : field) kernels.push_back(describe(contender, target));
  return kernels;
}

}  // namespace kiln
