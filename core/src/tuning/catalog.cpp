#include "tuning/catalog.hpp"

#include <algorithm>
#include <set>

#include "fail.hpp"
#include "ops/portable.hpp"
#include "suggest.hpp"
#include "tuning/variant.hpp"

namespace kiln {
namespace {

/// Runs `action`, and names the config's line if it finds fault with what the config says.
auto blaming(const std::string& place, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.status() != Status::invalid_argument || place.empty()) throw;
    reject("{}: {}", place, error.what());
  }
}

}  // namespace

const Generator* Catalog::portable(const std::string& family) const {
  const std::vector<std::string>& own = plugin_.manifest().families;
  if (std::ranges::find(own, family) != own.end()) return nullptr;
  const auto found = portable_families().find(family);
  if (found != portable_families().end()) return found->second.get();

  std::vector<std::string> known = names_in(portable_families());
  known.insert(known.end(), own.begin(), own.end());
  reject("backend '{}' has no family '{}': {}", plugin_.name(), family, suggest(family, known));
}

std::vector<Rule> Catalog::rules(const std::string& operation) const {
  std::vector<Rule> rules = load_rules(plugin_, target_, operation);
  for (const Rule& rule : rules) blaming(rule.place, [&] { return portable(rule.variant.family); });
  return rules;
}

Candidate Catalog::generate(const Problem& problem, const Listing& listing) const {
  return blaming(listing.place, [&] {
    if (const Generator* generator = portable(listing.variant.family)) {
      return generator->generate(problem, target_, listing.variant.parameters);
    }
    const Bytes request = wire::encode(problem, target_, listing.variant);
    return plugin_.call(&kiln_abi_plugin::generate, abi_bytes(request)).as<Candidate>();
  });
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
