#include "tuning/catalog.hpp"

#include <algorithm>
#include <set>

#include "fail.hpp"
#include "ops/portable.hpp"
#include "suggest.hpp"
#include "tuning/variant.hpp"

namespace kiln {
namespace {

/// Null if no operation has such a portable family.
const std::string* operation_of(const std::string& family) {
  for (const auto& [operation, families] : portable_families()) {
    if (families.contains(family)) return &operation;
  }
  return nullptr;
}

}  // namespace

bool Catalog::is_own(const std::string& family) const {
  return std::ranges::count(plugin_.manifest().families, family) > 0;
}

std::string Catalog::no_such(const std::string& family, const std::string& operation) const {
  std::set<std::string> known = families_listed_by(plugin_, operation);
  for (const auto& [name, generator] : portable_families().at(operation)) known.insert(name);
  return fmt::format("backend '{}' has no family '{}': {}", plugin_.name(), family,
                     suggest(family, {known.begin(), known.end()}));
}

const Generator* Catalog::portable(const std::string& family) const {
  const std::string* operation = is_own(family) ? nullptr : operation_of(family);
  return operation != nullptr ? portable_families().at(*operation).at(family).get() : nullptr;
}

std::vector<Rule> Catalog::rules(const std::string& operation) const {
  std::vector<Rule> rules = load_rules(plugin_, target_, operation);
  for (const Rule& rule : rules) {
    const std::string& family = rule.variant.family;
    if (is_own(family)) continue;  // It will itself refuse another operation's problem.
    const std::string* owner = operation_of(family);
    if (owner == nullptr) rule.place->blame(rule.place->family_line, no_such(family, operation));
    if (*owner != operation) {
      rule.place->blame(
          rule.place->family_line,
          fmt::format("family '{}' is for {}, but is listed under {}", family, *owner, operation));
    }
  }
  return rules;
}

Candidate Catalog::generate(const Problem& problem, const Listing& listing) const {
  const auto& [family, parameters] = listing.variant;
  try {
    if (const Generator* generator = portable(family))
      return generator->generate(problem, target_, parameters);
    if (!is_own(family)) reject("{}", no_such(family, problem.operation));
    const Bytes request = wire::encode(problem, target_, listing.variant);
    return plugin_.call(&kiln_abi_plugin::generate, abi_bytes(request)).as<Candidate>();
  } catch (const ParameterError& error) {
    if (!listing.place) throw;
    listing.place->blame(listing.place->line_of(error.parameter()), error.what());
  } catch (const Error& error) {
    if (!listing.place || error.status() != Status::invalid_argument) throw;
    listing.place->blame(listing.place->line, error.what());
  }
}

Binding Catalog::bind(kiln_abi_object* device, const std::string& family, const Parameters& layout,
                      const Operands& operands) const {
  if (const Generator* generator = portable(family))
    return generator->bind(target_, layout, operands);
  const Bytes request = wire::encode(family, layout, operands);
  return plugin_.call(&kiln_abi_plugin::bind, device, abi_bytes(request)).as<Binding>();
}

std::vector<Listing> list_variants(const std::vector<Rule>& rules, const Parameters& features,
                                   const std::string& pin) {
  if (!names_family(pin)) return {{parse_variant(pin)}};

  std::vector<Listing> listings;
  for (const Rule& rule : rules) {
    Listing listing{rule.variant, rule.place, rule.objection(features)};
    if (pin.empty() || rule.variant.family == pin) listings.push_back(std::move(listing));
  }
  const auto applies = [](const Listing& listing) { return listing.objection.empty(); };
  if (!pin.empty() && std::ranges::none_of(listings, applies)) listings.push_back({{pin}});

  std::ranges::stable_partition(listings, applies);
  std::set<std::string> seen;
  std::vector<Listing> distinct;
  for (Listing& listing : listings) {
    if (seen.insert(name_of(listing.variant)).second) distinct.push_back(std::move(listing));
  }
  return distinct;
}

}  // namespace kiln
