#include "suggest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace kiln {
namespace {

/// Levenshtein distance, ignoring case.
std::size_t distance(std::string_view a, std::string_view b) {
  const auto fold = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (fold(letter) == fold(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view unknown, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  const auto away = [&](const std::string& name) { return distance(unknown, name); };
  const std::string& nearest = *std::ranges::min_element(known, {}, away);
  if (away(nearest) <= 2) return fmt::format("did you mean '{}'?", nearest);
  return fmt::format("choose from {}", fmt::join(known, ", "));
}

}  // namespace kiln
