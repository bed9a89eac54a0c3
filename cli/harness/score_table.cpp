#include "harness/score_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <variant>
#include <vector>

#include "io/messages.hpp"

namespace kiln::cli {
namespace {

std::string field_text(const CaseFacts& facts, const std::string& name) {
  const auto field = std::ranges::find(facts.fields, name, &Field::name);
  if (field == facts.fields.end()) return "-";
  if (const auto* whole = std::get_if<std::int64_t>(&field->value)) return std::to_string(*whole);
  const auto* real = std::get_if<double>(&field->value);
  return real != nullptr ? fmt::format("{:.3g}", *real) : "-";
}

}  // namespace

ScoreTable::ScoreTable(std::span<const Case> cases, std::span<const FieldColumn> columns)
    : columns_(columns) {
  for (const Case& item : cases) {
    name_width_ = std::max(name_width_, printable(item.facts.name).size());
  }
}

std::string ScoreTable::heading() const {
  std::string text = fmt::format("{:{}}  type", "case", name_width_);
  for (const auto& [name, width] : columns_) text += fmt::format(" {:>{}}", name, width);
  return text + "    time us   floor us  score  plan s  variant\n";
}

std::string ScoreTable::row(const BenchResult& result) const {
  const CaseFacts& facts = result.facts;
  std::string start = fmt::format("{:{}}  {:4}", printable(facts.name), name_width_, facts.dtype);
  for (const auto& [name, width] : columns_) {
    start += fmt::format(" {:>{}}", field_text(facts, name), width);
  }
  if (result.verdict != Verdict::ok || !result.timing) {
    return fmt::format("{}  {}: {}\n", start, name_of(result.verdict), printable(result.reason));
  }
  return fmt::format("{} {:10.1f} {:10.1f} {:6.3f} {:7.2f}  {}\n", start, result.timing->time_us,
                     result.timing->floor_us, result.timing->score(), result.plan_s.value_or(0),
                     printable(result.variant));
}

std::string summarise_scores(std::span<const BenchResult> results) {
  struct Score {
    double value;
    std::string_view name;
  };
  struct Set {
    std::vector<Score> scores;
    std::size_t cases = 0;
  };
  std::map<std::string, Set> sets;
  for (const BenchResult& result : results) {
    if (result.verdict == Verdict::unavailable) continue;
    Set& set = sets[fmt::format("{} {}", result.backend, result.facts.dtype)];
    ++set.cases;
    if (result.verdict == Verdict::ok && result.timing) {
      set.scores.push_back({result.timing->score(), result.facts.name});
    }
  }

  std::string text;
  for (const auto& [label, set] : sets) {
    text +=
        fmt::format("{}: {} of {} cases correct", printable(label), set.scores.size(), set.cases);
    if (!set.scores.empty()) {
      double log_sum = 0;
      for (const Score& score : set.scores) log_sum += std::log(score.value);
      const Score worst = std::ranges::min(set.scores, {}, &Score::value);
      text += fmt::format(", geometric mean score {:.3f}, worst {:.3f} ({})",
                          std::exp(log_sum / static_cast<double>(set.scores.size())), worst.value,
                          printable(worst.name));
    }
    text += '\n';
  }
  return text;
}

}  // namespace kiln::cli
