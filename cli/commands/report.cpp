#include "commands/commands.hpp"
#include "fail.hpp"
#include "io/messages.hpp"
#include "json/runs.hpp"
#include "report/page.hpp"
#include "report/tables.hpp"

namespace kiln::cli {
namespace {

/// The baseline comes first.
std::vector<std::string> inputs_of(const ShowReport& command) {
  if (!command.baseline) return command.files;
  if (command.files.size() > 1) {
    reject("--baseline compares with one file, not with {}", command.files.size());
  }
  return {*command.baseline, command.files.front()};
}

std::string overview(std::span<const Run> runs) {
  const std::vector<Series> all = series_of(runs);
  return table_text(setup_table(runs)) + table_text(result_table(all)) +
         table_text(absence_table(runs)) + table_text(summary_table(all));
}

}  // namespace

Exit execute(const ShowReport& command) {
  const bool has_page = !command.html.empty();
  std::vector<Run> runs;
  for (const std::string& file : inputs_of(command)) runs.push_back(read_run(file));
  std::optional<Comparison> comparison;
  if (command.baseline) comparison = compare(runs[0], runs[1], command.max_slowdown);

  // The page takes the place of the text, unless that has a file of its own.
  std::optional<Output> page, text;
  if (has_page) page.emplace(command.html, Contents::page);
  if (!has_page || !is_standard_output(command.output)) text.emplace(command.output);
  if (page) page->save(page_html(runs, comparison));
  if (text) {
    text->save(comparison ? table_text(setup_table(runs)) + table_text(comparison->table) +
                                comparison->verdict + '\n'
                          : overview(runs));
  }
  if (!comparison || !comparison->fails) return Exit::done;
  say("regression: " + comparison->verdict);
  return Exit::failed;
}

}  // namespace kiln::cli
