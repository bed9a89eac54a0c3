#include "report/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "fail.hpp"

namespace kiln::cli {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Pair {
  const Entry* before;
  const Entry* after;  ///< Null if the new run lacks the case.

  bool is_timed() const { return after != nullptr && after->time_us; }

  /// In percent. A case that broke is above all others, and one that was not run is below.
  double slowdown() const {
    if (!is_timed()) return after != nullptr ? infinity : -infinity;
    return 100 * (*after->time_us - *before->time_us) / *before->time_us;
  }
};

/// Files of one name in two folders make cases that look alike, and those pair off in order.
std::vector<Pair> pair_off(const Run& baseline, const Run& run) {
  std::multimap<decltype(Entry().identity()), const Entry*> unpaired;
  for (const Entry& entry : run.entries) unpaired.emplace(entry.identity(), &entry);

  std::vector<Pair> pairs;
  for (const Entry& before : baseline.entries) {
    Pair pair{&before, nullptr};
    const auto [first, last] = unpaired.equal_range(before.identity());
    const auto match = std::find_if(first, last, [&](const auto& item) {
      const Entry& after = *item.second;
      return after.backend == before.backend &&
             (after.n == before.n || (!after.n && !after.time_us));
    });
    if (match != last) {
      pair.after = match->second;
      unpaired.erase(match);
    }
    if (before.time_us) pairs.push_back(pair);
  }
  return pairs;
}

std::string note_on(const Pair& pair, bool regressed) {
  if (pair.after == nullptr) return "not run";
  if (pair.is_timed()) return regressed ? "regression" : "";
  const Entry& after = *pair.after;
  return "now " + after.status + (after.reason.empty() ? "" : ": " + after.reason);
}

std::vector<Cell> row_of(const Pair& pair, bool regressed) {
  const Entry& before = *pair.before;
  const bool is_timed = pair.is_timed();
  const bool switched = is_timed && pair.after->variant != before.variant;
  return {{before.op},
          {before.title()},
          {before.dtype},
          number_cell(before.n, "{:.0f}"),
          number_cell(before.beta, "{:.3g}"),
          number_cell(before.nrhs, "{:.0f}"),
          {before.backend},
          number_cell(before.time_us, "{:.2f}"),
          is_timed ? number_cell(pair.after->time_us, "{:.2f}") : Cell(),
          is_timed ? number_cell(pair.slowdown(), "{:+.1f}%") : Cell(),
          {switched ? before.variant + " -> " + pair.after->variant : before.variant},
          {note_on(pair, regressed)}};
}

}  // namespace

Comparison compare(const Run& baseline, const Run& run, std::optional<double> max_slowdown) {
  std::vector<Pair> pairs = pair_off(baseline, run);
  std::ranges::sort(pairs, {},
                    [](const Pair& pair) { return std::pair(-pair.slowdown(), pair.before); });

  Table table{"Against the baseline",
              {"op", "case", "type", "n", "beta", "nrhs", "backend", "before us", "after us",
               "change", "variant", "note"}};
  int timed = 0, broken = 0, slower = 0;
  double log_sum = 0;
  for (const Pair& pair : pairs) {
    const bool regressed = pair.slowdown() > max_slowdown.value_or(infinity);
    table.rows.push_back(row_of(pair, regressed));
    if (pair.is_timed()) {
      ++timed;
      if (regressed) ++slower;
      log_sum += std::log(*pair.after->time_us / *pair.before->time_us);
    } else if (pair.after != nullptr) {
      ++broken;
    }
  }
  if (timed + broken == 0) {
    reject(
        "{} has none of the results that are ok in {}: the case, its type, size "
        "and scalars, and the backend must all match",
        run.name, baseline.name);
  }

  std::string verdict = fmt::format("{} compared", timed);
  if (timed > 0) verdict += fmt::format(", mean time {:+.1f}%", 100 * std::expm1(log_sum / timed));
  if (max_slowdown) verdict += fmt::format(", {} over {}% slower", slower, *max_slowdown);
  verdict +=
      fmt::format(", {} no longer ok, {} not run", broken, std::ssize(pairs) - timed - broken);
  return {std::move(table), std::move(verdict), max_slowdown && slower + broken > 0};
}

}  // namespace kiln::cli
