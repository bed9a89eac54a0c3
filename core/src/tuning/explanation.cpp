#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <ostream>

#include "kiln/plan.hpp"

namespace kiln {
namespace {

std::string details(const Trial& trial) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? ": " : ", ") + part; };
  const Resources& used = trial.resources;
  if (trial.seconds) add(fmt::format("{:.1f} us", *trial.seconds * 1e6));
  if (used.registers) add(fmt::format("{} registers", *used.registers));
  if (!used.registers && trial.seconds) add("registers unknown");
  if (used.spill_bytes > 0) add(fmt::format("{} bytes spilt", *used.spill_bytes));
  if (used.local_bytes > 0) add(fmt::format("{} bytes local", *used.local_bytes));
  if (used.shared_bytes > 0) add(fmt::format("{} bytes shared", *used.shared_bytes));
  if (!trial.reason.empty()) add(trial.reason);
  return text;
}

}  // namespace

std::string_view name_of(Trial::Outcome outcome) {
  constexpr std::array names{"chosen", "slower", "not tried", "ruled out", "wrong", "failed"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(Explanation::Origin origin) {
  constexpr std::array names{"pinned", "stored", "tuned", "model"};
  return names.at(static_cast<std::size_t>(origin));
}

std::ostream& operator<<(std::ostream& out, const Resources& resources) {
  const auto figure = [](const std::optional<std::int64_t>& value, std::string_view unit) {
    return value ? fmt::format("{}{}", *value, unit) : "unknown";
  };
  return out << fmt::format(
             "registers {}, spills {}, local memory {}, shared memory {}",
             figure(resources.registers, ""), figure(resources.spill_bytes, " bytes"),
             figure(resources.local_bytes, " bytes"), figure(resources.shared_bytes, " bytes"));
}

std::ostream& operator<<(std::ostream& out, const Explanation& explanation) {
  out << fmt::format("variant:  {} ({})\n", explanation.variant, name_of(explanation.origin));
  if (!explanation.fallback.empty()) out << fmt::format("fallback: {}\n", explanation.fallback);
  const auto chosen = std::ranges::find(explanation.trials, explanation.variant, &Trial::variant);
  if (chosen != explanation.trials.end()) out << "uses:     " << chosen->resources << '\n';
  out << explanation.notes;

  std::vector<Trial> trials = explanation.trials;
  std::ranges::stable_sort(trials, {}, [](const Trial& trial) {
    return std::pair(trial.outcome, trial.seconds.value_or(std::numeric_limits<double>::max()));
  });
  for (const Trial& trial : trials) {
    out << fmt::format("  {:<10} {}{}\n", name_of(trial.outcome), trial.variant, details(trial));
  }
  return out;
}

}  // namespace kiln
