// Configs list an operation's candidates, in order of preference, with the conditions under which
// each is worth trying. docs/tuning.md gives the format.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/plugin.hpp"

namespace kiln {

/// The value of a feature that is not known yet. It meets every condition.
constexpr std::int64_t any_value = -1;

struct Condition {
  std::string feature;
  int line;
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
};

/// Where a config lists a candidate.
struct Place {
  std::string file;
  int line;
  int family_line;
  std::map<std::string, int> parameter_lines{};

  /// The candidate's own line, if it leaves the parameter at its default.
  int line_of(const std::string& parameter) const;
  [[noreturn]] void blame(int at_line, std::string_view message) const;
};

struct Rule {
  std::shared_ptr<const Place> place;
  Variant variant;
  std::vector<Condition> conditions{};

  /// The first condition that these features break, in words; empty if they break none.
  std::string objection(const Parameters& features) const;
};

/// An operation's rules from the first config that has any: the user's, the plugin's, then core's.
std::vector<Rule> load_rules(const Plugin& plugin, const Target& target,
                             const std::string& operation);

/// The families that any of a plugin's own configs lists for an operation.
std::set<std::string> families_listed_by(const Plugin& plugin, const std::string& operation);

}  // namespace kiln
