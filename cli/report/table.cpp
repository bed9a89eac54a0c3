#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/messages.hpp"

namespace kiln::cli {

Cell number_cell(std::optional<double> value, std::string_view format) {
  if (!value) return {};
  return {fmt::format(fmt::runtime(format), *value), value};
}

std::vector<Table::Column> Table::columns_in_use() const {
  std::vector<Column> columns;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const auto first =
        std::ranges::find_if(rows, [i](const auto& row) { return !row[i].text.empty(); });
    if (first != rows.end()) columns.push_back({i, (*first)[i].value.has_value()});
  }
  return columns;
}

std::string table_text(const Table& table) {
  if (table.rows.empty()) return "";
  std::vector<std::string> lines(table.rows.size() + 1);
  for (const auto [index, is_numeric] : table.columns_in_use()) {
    std::vector<std::string> texts{table.headings[index]};
    for (const auto& row : table.rows) texts.push_back(printable(row[index].text));
    const std::size_t width = std::ranges::max(texts, {}, &std::string::size).size();
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string padding(width - texts[i].size(), ' ');
      lines[i] += (is_numeric ? padding + texts[i] : texts[i] + padding) + "  ";
    }
  }
  std::string text = table.title + '\n';
  for (const std::string& line : lines) {
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text + '\n';
}

}  // namespace kiln::cli
