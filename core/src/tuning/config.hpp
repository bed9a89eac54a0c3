// Configs list an operation's candidates, in order of preference, with the conditions under which
// each is worth trying. docs/tuning.md gives the format.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/plugin.hpp"

namespace kiln {

constexpr std::array<std::string_view, 3> operation_names{"matmul", "reduce", "cholesky"};

/// The value of a feature that is not known yet. It meets every condition.
constexpr std::int64_t any_value = -1;

struct Condition {
  std::string feature;
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
};

/// Where a config lists a candidate.
struct Place {
  std::string file;
  int line;
  /// The lines of its parts, by how messages name them: "parameter 'rows'".
  std::map<std::string, int> parts{};

  /// Fails with `message`, at the line of the part that it names or else at the candidate's.
  [[noreturn]] void blame(std::string_view message) const;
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

}  // namespace kiln
