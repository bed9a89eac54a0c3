#include "json/case_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fail.hpp"
#include "json/json.hpp"

namespace kiln::cli {

std::vector<ListedCase> ListedCase::read_all(const std::filesystem::path& path,
                                             std::initializer_list<std::string_view> keys) {
  const auto value_of = [](const Json& json) -> Value {
    // Without its point or exponent, 5.0 or 1e6 also serves as a whole number.
    if (json.is_number_float()) return {Type::number, {fmt::to_string(json.get<double>())}};
    if (json.is_number()) return {Type::number, {json.dump()}};
    if (json.is_boolean()) return {Type::flag, {json.dump()}};
    if (json.is_string()) return {Type::text, {json.get<std::string>()}};
    if (json.is_array() && !json.empty() && std::ranges::all_of(json, &Json::is_string)) {
      return {Type::texts, json.get<std::vector<std::string>>()};
    }
    return {Type::other, {}};
  };
  return read_json(path, [&](const Json& list) {
    const std::string known = fmt::format("the keys {}", fmt::join(keys.begin(), keys.end(), ", "));
    if (!list.is_array() || list.empty()) {
      reject("{}: expected a list of cases, each an object with some of {}", path.string(), known);
    }
    std::vector<ListedCase> cases;
    for (const Json& object : list) {
      ListedCase& listed = cases.emplace_back();
      listed.path_ = path;
      listed.number_ = cases.size();
      if (!object.is_object()) listed.fail("expected an object with some of " + known);
      for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        if (std::ranges::find(keys, key) == keys.end()) {
          listed.fail(fmt::format("{} is not one of {}", excerpt(key), known));
        }
        listed.values_.emplace(key, value_of(value));
      }
    }
    return cases;
  });
}

bool ListedCase::flag(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return false;
  if (found->second.type != Type::flag) reject_value(key, "true or false");
  return found->second.texts[0] == "true";
}

std::vector<std::string> ListedCase::texts(const std::string& key,
                                           std::string_view expected) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return {};
  const Value& given = found->second;
  if (given.type != Type::text && given.type != Type::texts) reject_value(key, expected);
  return given.texts;
}

std::vector<std::string> ListedCase::paths(const std::string& key) const {
  std::vector<std::string> all = texts(key, "a path or a list of paths");
  for (std::string& each : all) each = path(each);
  return all;
}

void ListedCase::fail(std::string_view cause) const {
  reject("{}: case {}: {}", path_.string(), number_, cause);
}

void ListedCase::reject_value(const std::string& key, std::string_view expected) const {
  fail(fmt::format("'{}' must be {}", key, expected));
}

}  // namespace kiln::cli
