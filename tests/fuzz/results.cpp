// Any text is refused with a message that names the file, or is a benchmark's results. None of
// their text becomes markup in a report, and a resumed run writes them back as it read them.
#include "fuzz/target.hpp"
#include "json/reports.hpp"
#include "json/runs.hpp"
#include "report/page.hpp"

bool kiln::fuzz::results(const std::string& bytes) {
  using namespace cli;
  const std::filesystem::path file = write_input("results.json", bytes);
  const auto run = unless_refused([&] { return read_run(file); }, file.string());
  if (run) {
    const auto comparison = unless_refused([&] { return compare(*run, *run, 5); });
    require(page_html({&*run, 1}, comparison).find("<blink") == std::string::npos);
  }

  if (const auto kept = unless_refused([&] { return read_ok_results(file); }, file.string())) {
    const std::string saved = bench_json({.results = *kept});
    require(read_ok_results(write_input(file, saved)).size() == kept->size());
    require(bench_json({.results = read_ok_results(file)}) == saved);
  }
  return run.has_value();
}
