#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// The end of a message about an unknown name: the likely intended one, or else all that exist.
std::string suggest(std::string_view unknown, const std::vector<std::string>& known);

std::vector<std::string> names_in(const auto& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& [name, value] : map) names.emplace_back(name);
  return names;
}

}  // namespace kiln
