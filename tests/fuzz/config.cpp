// Any text is refused with a message that names the file and a line, or is a list of rules that
// each know their line and can be met.
#include "tuning/config.hpp"

#include "fuzz/target.hpp"

bool kiln::fuzz::config(const std::string& bytes) {
  static const Plugin& plugin = Plugin::load("recorder");
  const std::string file = write_input("recorder/default.yaml", bytes);
  const auto rules = unless_refused([&] { return load_rules(plugin, {}, "matmul"); }, file + ':');
  if (!rules || rules->at(0).place->file != file) return false;

  for (const Rule& rule : *rules) {
    require(rule.place->line >= 1);
    Parameters features;
    for (const Condition& condition : rule.conditions) features[condition.feature] = condition.max;
    require(rule.objection(features).empty());
  }
  return true;
}
