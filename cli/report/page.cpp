#include "report/page.hpp"

#include <fmt/format.h>

#include "page_assets.hpp"
#include "report/markup.hpp"
#include "report/plot.hpp"
#include "report/tables.hpp"

namespace kiln::cli {
namespace {

constexpr std::string_view frame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>kiln: {0}</title>
<style>
{1}</style>
</head>
<body>
<h1>kiln: {0}</h1>
<p>A case's floor is the least time that the device's measured rates allow, and its score is floor /
time. Means are geometric. Click a column's heading to sort by it.</p>
{2}<footer>Written by kiln {3}.</footer>
<script>
{4}</script>
</body>
</html>
)";

}  // namespace

std::string page_html(std::span<const Run> runs, const std::optional<Comparison>& comparison) {
  std::string title;
  for (const Run& run : runs) title += (title.empty() ? "" : ", ") + run.name;

  const std::vector<Series> all = series_of(runs);
  std::string body = table_html(setup_table(runs)) + table_html(absence_table(runs));
  if (comparison) {
    body += table_html(comparison->table) + "<p>" + escape(comparison->verdict) + ".</p>\n";
  }
  body += table_html(summary_table(all)) + plots_html(all) + table_html(result_table(all));
  return fmt::format(frame, escape(title), page_style, body, KILN_VERSION, page_script);
}

}  // namespace kiln::cli
