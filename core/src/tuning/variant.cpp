#include "tuning/variant.hpp"

#include <sstream>

#include "fail.hpp"
#include "numeric.hpp"

namespace kiln {

std::string name_of(const Variant& variant) {
  std::string name = variant.family;
  char separator = ':';
  for (const auto& [parameter, value] : variant.parameters) {
    name += fmt::format("{}{}={}", std::exchange(separator, ','), parameter, value);
  }
  return variant.parameters.empty() ? name + ":default" : name;
}

Variant parse_variant(std::string_view name) {
  Variant variant{std::string(name.substr(0, name.find(':')))};
  if (names_family(name) || name == name_of(variant)) return variant;

  std::istringstream settings(std::string(name.substr(variant.family.size() + 1)));
  for (std::string setting; std::getline(settings, setting, ',');) {
    const std::size_t equals = setting.find('=');
    const auto value = equals == std::string::npos
                           ? std::nullopt
                           : number_in<std::int64_t>(setting.substr(equals + 1));
    if (!value || !variant.parameters.emplace(setting.substr(0, equals), *value).second) {
      reject("cannot read '{}' in the variant '{}': write family:name=1,other=2, each name once",
             setting, name);
    }
  }
  return variant;
}

}  // namespace kiln
