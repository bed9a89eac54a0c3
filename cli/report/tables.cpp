#include "report/tables.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

namespace kiln::cli {
namespace {

/// A run's name tells nothing if there is only one.
Cell run_cell(std::span<const Run> runs, const Run& run) {
  return {runs.size() > 1 ? run.name : ""};
}

struct Tally {
  int cases = 0;
  int correct = 0;
  int scored = 0;
  double log_sum = 0;
  std::optional<double> worst;
  std::string worst_case;

  void add(const Entry& entry) {
    ++cases;
    if (entry.time_us) ++correct;
    const std::optional<double> score = entry.score();
    if (!score) return;
    ++scored;
    log_sum += std::log(*score);
    if (worst && *worst <= *score) return;
    worst = score;
    worst_case = entry.name;
  }

  std::optional<double> mean() const {
    return scored > 0 ? std::optional(std::exp(log_sum / scored)) : std::nullopt;
  }
};

std::vector<Cell> result_row(const Entry& entry, const std::string& label) {
  return {{entry.op},
          {entry.title()},
          {entry.dtype},
          number_cell(entry.n, "{:.0f}"),
          number_cell(entry.beta, "{:.3g}"),
          number_cell(entry.nrhs, "{:.0f}"),
          {label},
          {entry.status},
          number_cell(entry.time_us, "{:.2f}"),
          number_cell(entry.spread, "{:.3f}"),
          number_cell(entry.floor_us, "{:.2f}"),
          number_cell(entry.score(), "{:.3f}"),
          {entry.variant},
          {entry.reason}};
}

}  // namespace

Table setup_table(std::span<const Run> runs) {
  Table table{"Devices and versions", {"run", "item", "value"}};
  for (const Run& run : runs) {
    const auto add = [&](const std::string& what, const std::string& value) {
      table.rows.push_back({run_cell(runs, run), {what}, {value}});
    };
    if (!run.device.empty()) add("device", run.device);
    if (run.copy_gb_s) add("copy rate", fmt::format("{:.1f} GB/s", *run.copy_gb_s));
    std::set<std::pair<std::string, std::string>> others;
    for (const Entry& entry : run.entries) {
      if (entry.device.empty() || entry.device == run.device) continue;
      others.emplace(entry.backend, entry.device);
    }
    for (const auto& [backend, device] : others) add("device of " + backend, device);
    for (const auto& [part, version] : run.versions) add(part, version);
  }
  return table;
}

Table absence_table(std::span<const Run> runs) {
  Table table{"Absent backends", {"run", "backend", "cases", "reason"}};
  for (const Run& run : runs) {
    std::map<std::pair<std::string, std::string>, int> counts;
    for (const Entry& entry : run.entries) {
      if (entry.is_absent()) ++counts[{entry.backend, entry.reason}];
    }
    for (const auto& [key, count] : counts) {
      table.rows.push_back(
          {run_cell(runs, run), {key.first}, number_cell(count, "{:.0f}"), {key.second}});
    }
  }
  return table;
}

Table summary_table(std::span<const Series> all) {
  std::map<std::tuple<std::string, std::string, std::size_t>, Tally> tallies;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Entry* entry : all[i].entries) {
      if (entry->part_of.empty()) tallies[{entry->op, entry->dtype, i}].add(*entry);
    }
  }
  Table table{"Summary",
              {"op", "type", "backend", "cases", "correct", "mean score", "worst", "worst case"}};
  for (const auto& [key, tally] : tallies) {
    const auto& [op, dtype, series] = key;
    table.rows.push_back({{op},
                          {dtype},
                          {all[series].label},
                          number_cell(tally.cases, "{:.0f}"),
                          number_cell(tally.correct, "{:.0f}"),
                          number_cell(tally.mean(), "{:.3f}"),
                          number_cell(tally.worst, "{:.3f}"),
                          {tally.worst_case}});
  }
  return table;
}

Table result_table(std::span<const Series> all) {
  const auto place_of = [](const Entry& entry) {
    return std::tuple_cat(std::tie(entry.op, entry.dtype, entry.width), entry.identity());
  };
  std::multimap<decltype(place_of(Entry())), std::vector<Cell>> rows;
  for (const Series& series : all) {
    for (const Entry* entry : series.entries) {
      rows.emplace(place_of(*entry), result_row(*entry, series.label));
    }
  }
  Table table{"Results",
              {"op", "case", "type", "n", "beta", "nrhs", "backend", "status", "time us", "spread",
               "floor us", "score", "variant", "reason"}};
  for (auto& [place, row] : rows) table.rows.push_back(std::move(row));
  return table;
}

}  // namespace kiln::cli
