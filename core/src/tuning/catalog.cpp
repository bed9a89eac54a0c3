#include "tuning/catalog.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "fail.hpp"
#include "ops/portable.hpp"
#include "suggest.hpp"
#include "tuning/variant.hpp"

namespace kiln {
namespace {

/// Runs `action`, and names the config's line if it finds fault with what the config says.
auto blaming(const std::shared_ptr<const Place>& place, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.status() != Status::invalid_argument || !place) throw;
    place->blame(error.what());
  }
}

/// A family's name starts with its operation's, unless that is matmul.
std::string_view operation_named_in(std::string_view family) {
  const std::string_view first_word = family.substr(0, family.find('-'));
  return std::ranges::count(operation_names, first_word) > 0 ? first_word : "matmul";
}

}  // namespace

bool Catalog::is_own(const std::string& family) const {
  return std::ranges::count(plugin_.manifest().families, family) > 0;
}

void Catalog::check_family(const std::string& family, std::string_view operation) const {
  if (is_own(family) || portable_families().contains(family)) return;
  std::vector<std::string> known = names_in(portable_families());
  std::ranges::copy(plugin_.manifest().families, std::back_inserter(known));
  std::erase_if(known, [&](const auto& name) { return operation_named_in(name) != operation; });
  reject("backend '{}' has no family '{}': {}", plugin_.name(), family, suggest(family, known));
}

const Generator* Catalog::portable(const std::string& family) const {
  return is_own(family) ? nullptr : portable_families().at(family).get();
}

std::vector<Rule> Catalog::rules(const std::string& operation) const {
  std::vector<Rule> rules = load_rules(plugin_, target_, operation);
  for (const Rule& rule : rules) {
    const std::string& family = rule.variant.family;
    blaming(rule.place, [&] { check_family(family, operation); });
    // A plugin's own families need not follow the naming, so those are left to refuse the problem.
    if (!is_own(family) && operation_named_in(family) != operation) {
      rule.place->blame(fmt::format("family '{}' is for {}, but is listed under {}", family,
                                    operation_named_in(family), operation));
    }
  }
  return rules;
}

Candidate Catalog::generate(const Problem& problem, const Listing& listing) const {
  return blaming(listing.place, [&] {
    check_family(listing.variant.family, problem.operation);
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
