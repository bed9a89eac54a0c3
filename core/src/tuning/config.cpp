#include "tuning/config.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "suggest.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

constexpr std::size_t max_rules = 4096;

class ConfigParser {
 public:
  explicit ConfigParser(std::string origin) : origin_(std::move(origin)) {}

  std::vector<Rule> parse(const std::string& text, const std::string& operation) const {
    try {
      const YAML::Node root = YAML::Load(text);
      check_map(root, "a config", {"matmul", "reduce", "cholesky"});
      const YAML::Node entries = root[operation];
      if (!entries) return {};
      if (!entries.IsSequence() || entries.size() == 0) {
        reject("{}: '{}' must be a list of candidates", place(entries), operation);
      }
      std::vector<Rule> rules;
      for (const YAML::Node& entry : entries) {
        for (Rule& rule : expand(entry)) rules.push_back(std::move(rule));
      }
      return rules;
    } catch (const YAML::Exception& error) {
      reject("{}:{}: {}", origin_, error.mark.line + 1, error.msg);
    }
  }

 private:
  std::string place(const YAML::Node& node) const {
    return fmt::format("{}:{}", origin_, std::max(node.Mark().line, 0) + 1);
  }

  /// With no `keys`, any key is allowed, once.
  void check_map(const YAML::Node& node, std::string_view what,
                 const std::vector<std::string>& keys = {}) const {
    if (!node.IsMap()) reject("{}: {} must be a map of names to values", place(node), what);
    std::set<std::string> seen;
    for (const auto& item : node) {
      const auto key = item.first.as<std::string>();
      if (!keys.empty() && std::ranges::find(keys, key) == keys.end()) {
        reject("{}: unknown key '{}': {}", place(item.first), key, suggest(key, keys));
      }
      if (!seen.insert(key).second) reject("{}: '{}' is given twice", place(item.first), key);
    }
  }

  std::int64_t integer(const YAML::Node& node) const {
    std::int64_t value = 0;
    if (!YAML::convert<std::int64_t>::decode(node, value)) {
      reject("{}: '{}' is not an integer", place(node), YAML::Dump(node));
    }
    return value;
  }

  Condition condition(const std::string& feature, const YAML::Node& bounds) const {
    if (bounds.IsScalar()) return {feature, integer(bounds), integer(bounds)};
    check_map(bounds, "a condition", {"min", "max"});
    Condition condition{feature};
    if (bounds["min"]) condition.min = integer(bounds["min"]);
    if (bounds["max"]) condition.max = integer(bounds["max"]);
    if (condition.min > condition.max) reject("{}: min is above max", place(bounds));
    return condition;
  }

  std::vector<std::int64_t> values(const YAML::Node& node) const {
    if (!node.IsSequence() || node.size() == 0) return {integer(node)};
    std::vector<std::int64_t> all;
    for (const YAML::Node& item : node) all.push_back(integer(item));
    return all;
  }

  /// One rule for each combination of the entry's parameter values.
  std::vector<Rule> expand(const YAML::Node& entry) const {
    check_map(entry, "a candidate", {"family", "parameters", "when"});
    if (!entry["family"] || !entry["family"].IsScalar()) {
      reject("{}: a candidate needs a family", place(entry));
    }
    Rule base{place(entry), {entry["family"].Scalar()}};
    if (entry["when"]) check_map(entry["when"], "'when'");
    for (const auto& item : entry["when"]) {
      base.conditions.push_back(condition(item.first.Scalar(), item.second));
    }

    std::vector<Rule> rules{base};
    if (entry["parameters"]) check_map(entry["parameters"], "'parameters'");
    for (const auto& item : entry["parameters"]) {
      std::vector<Rule> combined;
      for (const Rule& rule : rules) {
        for (const std::int64_t value : values(item.second)) {
          combined.emplace_back(rule).variant.parameters[item.first.Scalar()] = value;
        }
      }
      if (combined.size() > max_rules) {
        reject("{}: the parameters make over {} combinations", place(entry), max_rules);
      }
      rules = std::move(combined);
    }
    return rules;
  }

  std::string origin_;
};

struct ConfigText {
  std::string origin;
  std::string text;
};

std::vector<ConfigText> configs_for(const Plugin& plugin, const Target& target) {
  std::vector<std::string> names = target.config_names;
  names.emplace_back("default");

  std::vector<ConfigText> configs;
  for (const auto& folder : search_path("KILN_CONFIG_PATH")) {
    std::error_code error;
    if (!is_directory(folder, error))
      warn(fmt::format("KILN_CONFIG_PATH names {}, which is no folder", folder.string()));
    for (const std::string& name : names) {
      const auto path = folder / plugin.name() / (name + ".yaml");
      if (!exists(path, error)) continue;
      const auto text = read_file(path);
      if (!text) reject("cannot read {}", path.string());
      configs.push_back({path.string(), *text});
    }
  }

  const auto add_embedded = [&](const std::string& owner, const auto& texts) {
    for (const std::string& name : names) {
      if (texts.contains(name))
        configs.push_back({fmt::format("{}/{}.yaml", owner, name), texts.at(name)});
    }
  };
  add_embedded(plugin.name(), plugin.manifest().configs);
  add_embedded("portable", std::map<std::string, std::string>{
#include "portable_configs.inc"
                           });
  return configs;
}

}  // namespace

std::string Rule::objection(const Parameters& features) const {
  std::string first;
  for (const auto& [feature, min, max] : conditions) {
    const auto found = features.find(feature);
    if (found == features.end()) {
      reject("{}: unknown feature '{}': {}", place, feature, suggest(feature, names_in(features)));
    }
    const std::int64_t value = found->second;
    if (value == any_value) continue;
    if (first.empty() && value < min)
      first = fmt::format("{} is {}, below {}", feature, value, min);
    if (first.empty() && value > max)
      first = fmt::format("{} is {}, above {}", feature, value, max);
  }
  return first;
}

std::vector<Rule> load_rules(const Plugin& plugin, const Target& target,
                             const std::string& operation) {
  for (const auto& [origin, text] : configs_for(plugin, target)) {
    std::vector<Rule> rules = ConfigParser(origin).parse(text, operation);
    if (rules.empty()) continue;
    log(fmt::format("candidates for {} come from {}", operation, origin));
    return rules;
  }
  refuse("no config lists candidates for {}", operation);
}

}  // namespace kiln
