#include "tuning/config.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <set>
#include <sstream>
#include <system_error>

#include "fail.hpp"
#include "ops/portable.hpp"
#include "runtime/environment.hpp"
#include "suggest.hpp"
#include "tuning/yaml_documents.hpp"

namespace kiln {
namespace {

constexpr std::size_t max_rules = 4096;

int line_of(const YAML::Mark& mark) { return std::max(mark.line, 0) + 1; }

/// The causes of bad syntax that an editor does not show.
std::string_view hint_for(std::string_view text) {
  if (text.find("\n\t") != std::string_view::npos) return "; indent with spaces, not tabs";
  if (text.find("\xc2\xa0") != std::string_view::npos) return "; replace its no-break spaces";
  return "";
}

class ConfigParser {
 public:
  explicit ConfigParser(std::string origin) : origin_(std::move(origin)) {}

  /// With `checks_all`, a mistake in another operation's list is an error too.
  std::vector<Rule> parse(std::string text, const std::string& operation, bool checks_all) const {
    // YAML allows a line to end in CR alone, but yaml-cpp does not.
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    try {
      const YAML::Node root = only_document(text);
      check_map(root, "a config", names_in(portable_families()));
      std::map<std::string, std::vector<Rule>> lists;
      for (const auto& item : root) {
        const std::string& name = item.first.Scalar();
        if (checks_all || name == operation) lists[name] = candidates(item.first, item.second);
      }
      return std::move(lists[operation]);
    } catch (const YAML::Exception& error) {
      reject("{}:{}: {}{}", origin_, line_of(error.mark), error.msg, hint_for(text));
    }
  }

 private:
  std::string place(const YAML::Node& node) const {
    return fmt::format("{}:{}", origin_, line_of(node.Mark()));
  }

  YAML::Node only_document(const std::string& text) const {
    std::vector<YAML::Node> documents = load_documents(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.empty())
      reject("{}:1: the config is empty: list candidates, or remove it", origin_);
    if (documents.size() > 1)
      reject("{}: a config is one document: remove the '---' above", place(documents[1]));
    return documents.front();
  }

  /// With no `keys`, any key is allowed, once. Nothing at all counts as an empty map.
  void check_map(const YAML::Node& node, std::string_view what,
                 const std::vector<std::string>& keys = {}) const {
    if (!node || node.IsNull()) return;
    if (!node.IsMap()) reject("{}: {} must be a map of names to values", place(node), what);
    std::set<std::string> seen;
    for (const auto& item : node) {
      if (!item.first.IsScalar()) reject("{}: a key must be a name", place(item.first));
      const std::string& key = item.first.Scalar();
      if (!keys.empty() && std::ranges::find(keys, key) == keys.end()) {
        reject("{}: unknown key '{}': {}", place(item.first), key, suggest(key, keys));
      }
      if (!seen.insert(key).second) reject("{}: '{}' is given twice", place(item.first), key);
      // A value that is left out has no line of its own.
      if (item.second.IsNull() && key != "parameters" && key != "when")
        reject("{}: '{}' has no value", place(item.first), key);
    }
  }

  /// Always decimal. yaml-cpp would take 010 for 8, and follow the process's locale.
  std::int64_t integer(const YAML::Node& node) const {
    std::string_view text = node.Scalar();
    if (text.starts_with('+')) text.remove_prefix(1);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end()) {
      reject("{}: '{}' is not an integer{}", place(node),
             node.IsScalar() ? node.Scalar() : YAML::Dump(node),
             error == std::errc::result_out_of_range ? " of 64 bits" : "");
    }
    return value;
  }

  Condition condition(const YAML::Node& feature, const YAML::Node& bounds) const {
    Condition condition{feature.Scalar(), line_of(feature.Mark())};
    if (bounds.IsScalar()) {
      condition.min = condition.max = integer(bounds);
      return condition;
    }
    if (!bounds.IsMap())
      reject("{}: a condition is one integer, or a map with a min or a max", place(bounds));
    check_map(bounds, "a condition", {"min", "max"});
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

  std::shared_ptr<const Place> locate(const YAML::Node& entry) const {
    Place found{origin_, line_of(entry.Mark()), line_of(entry["family"].Mark())};
    for (const auto& item : entry["parameters"])
      found.parameter_lines[item.first.Scalar()] = line_of(item.first.Mark());
    return std::make_shared<Place>(std::move(found));
  }

  /// One rule for each combination of the entry's parameter values, if there is `room` for them.
  std::vector<Rule> expand(const YAML::Node& entry, std::size_t room) const {
    check_map(entry, "a candidate", {"family", "parameters", "when"});
    if (!entry["family"] || !entry["family"].IsScalar()) {
      reject("{}: a candidate needs a family, which is one name", place(entry));
    }
    check_map(entry["when"], "'when'");
    check_map(entry["parameters"], "'parameters'");
    const auto check_room = [&](std::size_t count) {
      if (count > room) reject("{}: the list makes over {} candidates", place(entry), max_rules);
    };

    Rule base{locate(entry), {entry["family"].Scalar()}};
    for (const auto& item : entry["when"]) {
      base.conditions.push_back(condition(item.first, item.second));
    }
    check_room(1);
    std::vector<Rule> rules{base};
    for (const auto& item : entry["parameters"]) {
      const std::vector<std::int64_t> choices = values(item.second);
      check_room(rules.size() * choices.size());
      std::vector<Rule> combined;
      for (const Rule& rule : rules) {
        for (const std::int64_t value : choices) {
          combined.emplace_back(rule).variant.parameters[item.first.Scalar()] = value;
        }
      }
      rules = std::move(combined);
    }
    return rules;
  }

  std::vector<Rule> candidates(const YAML::Node& operation, const YAML::Node& entries) const {
    if (!entries.IsSequence() || entries.size() == 0) {
      reject("{}: '{}' must be a list of candidates", place(operation), operation.Scalar());
    }
    std::vector<Rule> rules;
    for (const YAML::Node& entry : entries) {
      for (Rule& rule : expand(entry, max_rules - rules.size())) rules.push_back(std::move(rule));
    }
    return rules;
  }

  std::string origin_;
};

std::string read_config(const std::filesystem::path& path) {
  std::error_code unknown;
  if (is_directory(path, unknown)) reject("{} is a folder, but must be a config", path.string());
  const std::ifstream file(path, std::ios::binary);
  if (!file) reject("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

/// A config that is not quite at `wanted` would have no effect, and nothing would say why.
void warn_of_misplaced(const std::filesystem::path& wanted) {
  for (const auto& path : {std::filesystem::path(wanted).replace_extension(".yml"),
                           wanted.parent_path().parent_path() / wanted.filename()}) {
    if (std::error_code unknown; exists(path, unknown))
      warn(fmt::format("{} is not read: a config must be at {}", path.string(), wanted.string()));
  }
}

struct ConfigText {
  std::string origin;
  std::string text;
  bool is_users = false;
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
      if (exists(path, error)) {
        configs.push_back({path.string(), read_config(path), true});
      } else {
        warn_of_misplaced(path);
      }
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

int Place::line_of(const std::string& parameter) const {
  return parameter_lines.contains(parameter) ? parameter_lines.at(parameter) : line;
}

void Place::blame(int at_line, std::string_view message) const {
  reject("{}:{}: {}", file, at_line, message);
}

std::string Rule::objection(const Parameters& features) const {
  std::string first;
  for (const auto& [feature, line, min, max] : conditions) {
    const auto found = features.find(feature);
    if (found == features.end()) {
      place->blame(line, fmt::format("unknown feature '{}': {}", feature,
                                     suggest(feature, names_in(features))));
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
  for (const auto& [origin, text, is_users] : configs_for(plugin, target)) {
    std::vector<Rule> rules = ConfigParser(origin).parse(text, operation, is_users);
    if (rules.empty()) continue;
    log(fmt::format("candidates for {} come from {}", operation, origin));
    return rules;
  }
  refuse("no config lists candidates for {}", operation);
}

std::set<std::string> families_listed_by(const Plugin& plugin, const std::string& operation) {
  std::set<std::string> families;
  for (const auto& [name, text] : plugin.manifest().configs) {
    const ConfigParser parser(fmt::format("{}/{}.yaml", plugin.name(), name));
    for (const Rule& rule : parser.parse(text, operation, false))
      families.insert(rule.variant.family);
  }
  return families;
}

}  // namespace kiln
