#include <fmt/format.h>

#include <optional>
#include <sstream>

#include "commands/commands.hpp"
#include "harness/devices.hpp"
#include "harness/measure.hpp"
#include "harness/sweep.hpp"
#include "io/messages.hpp"
#include "json/reports.hpp"
#include "probes.hpp"

namespace kiln::cli {
namespace {

std::string describe(const Case& item, const TuneResult& result) {
  std::ostringstream text;
  text << fmt::format("{}: {}\n", printable(item.facts.name), item.summary);
  if (result.explanation) text << *result.explanation;
  if (result.measured && result.timing) {
    text << fmt::format(
        "floor:    {:.1f} us, to copy the {} bytes of {} elements. The kernel takes {:.1f} us, a "
        "score of {:.3f}.\n",
        result.timing->floor_us, result.measured->bytes, result.measured->size,
        result.timing->time_us, result.timing->score());
  }
  return text.str();
}

/// A wrong or failed candidate outranks a case that merely could not be planned.
Exit exit_of(std::span<const TuneResult> results) {
  Exit exit = Exit::done;
  for (const TuneResult& result : results) {
    if (is_fault(result.verdict)) return Exit::failed;
    if (result.verdict == Verdict::unsupported) exit = Exit::bad_input;
    if (result.verdict == Verdict::unavailable) exit = Exit::unavailable;
  }
  return exit;
}

}  // namespace

Exit execute(const PlanCases& command) {
  Output text(command.text_path());
  std::optional<Output> json;
  if (!command.json.empty()) json.emplace(command.json, Contents::results);
  const Workload workload = command.cases();
  const Device device = open_device(command.backend, workload.widest_dtype());
  const std::vector<Case>& cases = workload.on(device.info());
  const double copy_rate = workload.explains_floor ? detail::measure_copy_rate(device) : 0;
  const FmaRates peak = workload.explains_floor ? FmaRates::of(device) : FmaRates();
  const auto rates = [&](const Case& item) -> std::optional<Rates> {
    if (!workload.explains_floor) return std::nullopt;
    return Rates{.copy_bytes = copy_rate, .fma_flops = peak.in(item.facts.dtype)};
  };

  std::vector<TuneResult> results(cases.size());
  sweep(
      cases, command.jobs.value_or(default_jobs(device.info())),
      [&](std::size_t i) {
        results[i] = tune_case(device, cases[i], command.plan, rates(cases[i]));
      },
      [&](std::size_t i) {
        const TuneResult& result = results[i];
        text.write((i == 0 ? "" : "\n") + describe(cases[i], result));
        if (result.verdict == Verdict::ok) return;
        say(fmt::format("{}: {}: {}", result.facts.name, name_of(result.verdict), result.reason));
      });

  text.commit();
  if (json) json->save(tune_json(device.info().name, results));
  return exit_of(results);
}

}  // namespace kiln::cli
