#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "commands/commands.hpp"
#include "harness/devices.hpp"
#include "io/messages.hpp"
#include "json/reports.hpp"
#include "report/page_file.hpp"

namespace kiln::cli {
namespace {

struct LaunchCase {
  const char* name;
  LaunchCost::Time LaunchCost::* time;
};

constexpr std::array<LaunchCase, 3> cases{{{"bound", &LaunchCost::bound},
                                           {"fresh-config", &LaunchCost::fresh_config},
                                           {"graph", &LaunchCost::graph}}};

std::string table(const DeviceInfo& device, const LaunchCost& cost) {
  std::string text =
      fmt::format("{} on {}: host time for each empty kernel\n{:<24}{:>10}{:>9}{:>10}\n",
                  label_of(device), printable(device.name), "case", "us", "spread", "/ driver");
  const auto add_row = [&](std::string_view name, const LaunchCost::Time& time) {
    text += fmt::format("{:<24}{:>10.3f}{:>8.1f}%{:>10}\n", name, 1e6 * time.seconds,
                        100 * time.spread, time.ratio ? fmt::format("{:.3f}", *time.ratio) : "-");
  };
  if (cost.driver) add_row(printable(cost.driver_function), *cost.driver);
  for (const LaunchCase& c : cases) add_row(c.name, cost.*c.time);
  return text;
}

/// Each case has the driver's time beside it, so that a report can compare them.
void add_results(LaunchReport& report, const DeviceInfo& device, const LaunchCost& cost) {
  const std::string backend = label_of(device);
  std::string peer = cost.driver_function;
  if (std::ranges::count(report.results, peer, &LaunchResult::backend) > 0)
    peer += " via " + backend;
  for (const LaunchCase& c : cases) {
    report.results.push_back({c.name, backend, device.name, cost.*c.time});
    if (cost.driver) report.results.push_back({c.name, peer, device.name, cost.driver});
  }
  if (report.device.empty()) report.device = device.name;
  report.drivers[backend] = device.driver;
}

}  // namespace

Exit execute(const BenchLaunch& command) {
  Output text(command.text_path());
  PageFile page(command.html);
  std::optional<Output> json;
  if (!command.json.empty()) json.emplace(command.json, Contents::results);

  LaunchReport report;
  for (const Entrant& entrant : open_entrants(command.backends, DType::f32)) {
    if (!report.results.empty()) text.write("\n");
    if (entrant.device) {
      const LaunchCost cost = detail::measure_launch_cost(*entrant.device);
      text.write(table(entrant.device->info(), cost));
      add_results(report, entrant.device->info(), cost);
    } else {
      text.write(printable(fmt::format("skipped {}: {}", entrant.name, entrant.reason)) + "\n");
      for (const LaunchCase& c : cases) {
        report.results.push_back(
            {.name = c.name, .backend = entrant.name, .reason = entrant.reason});
      }
    }
  }

  const std::string document = launch_json(report);
  if (json) json->save(document);
  page.save(document);
  text.commit();
  return Exit::done;
}

}  // namespace kiln::cli
