#pragma once

#include <string>
#include <vector>

#include "tuning/config.hpp"

namespace kiln {

/// A variant that a config lists for a problem.
struct Listing {
  Variant variant;
  std::shared_ptr<const Place> place{};  ///< Of its rule; null if no config is to blame for it.
  std::string objection{};               ///< The condition that rules it out, if any does.
};

/// The kernel families of one backend, portable and its own, for one target.
class Catalog {
 public:
  Catalog(const Plugin& plugin, const Target& target) : plugin_(plugin), target_(target) {}

  std::vector<Rule> rules(const std::string& operation) const;

  Candidate generate(const Problem& problem, const Listing& listing) const;
  Binding bind(kiln_abi_object* device, const std::string& family, const Parameters& layout,
               const Operands& operands) const;

 private:
  bool is_own(const std::string& family) const;
  /// The message for a family that does not exist, which suggests one of the operation's.
  std::string no_such(const std::string& family, const std::string& operation) const;
  /// Null for a family of the plugin's own, which may replace a portable one.
  const Generator* portable(const std::string& family) const;

  const Plugin& plugin_;
  const Target& target_;
};

/// Each variant of the rules once, in order of preference. A `pin` narrows the list to a variant,
/// or to a family's, and then at least one is not ruled out.
std::vector<Listing> list_variants(const std::vector<Rule>& rules, const Parameters& features,
                                   const std::string& pin = {});

}  // namespace kiln
