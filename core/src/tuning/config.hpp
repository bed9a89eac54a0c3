// Configs list an operation's candidates, in order of preference, with the conditions under which
// each is worth trying. docs/tuning.md gives the format.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "runtime/plugin.hpp"

namespace kiln {

/// The value of a feature that is not known yet. It meets every condition.
constexpr std::int64_t any_value = -1;

struct Condition {
  std::string feature;
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
};

struct Rule {
  std::string place;  ///< File and line, for messages.
  Variant variant;
  std::vector<Condition> conditions{};

  /// The first condition that these features break, in words; empty if they break none.
  std::string objection(const Parameters& features) const;
};

/// An operation's rules from the first config that has any: the user's, the plugin's, then core's.
std::vector<Rule> load_rules(const Plugin& plugin, const Target& target,
                             const std::string& operation);

}  // namespace kiln
