#include "report/markup.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "io/messages.hpp"

namespace kiln::cli {
namespace {

/// The bytes in the first character of `text`, or 0 if it is not UTF-8.
std::size_t character_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return 1;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  unsigned code = lead & (0x7fU >> size);
  for (const unsigned char byte : text.substr(1, size - 1)) {
    if (std::countl_one(byte) != 1) return 0;
    code = (code << 6) | (byte & 0x3fU);
  }
  constexpr std::array least{0x80U, 0x800U, 0x10000U};  // Anything less has a shorter form.
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least.at(size - 2) && code <= 0x10ffff && !is_surrogate ? size : 0;
}

std::string cell_html(const Cell& cell) {
  if (!cell.value) return "<td>" + escape(cell.text) + "</td>";
  return fmt::format(R"(<td data-value="{:.9g}">{}</td>)", *cell.value, escape(cell.text));
}

}  // namespace

std::string escape(std::string_view bytes) {
  const std::string shown = printable(bytes);
  std::string html;
  for (std::string_view rest = shown; !rest.empty();) {
    const std::size_t size = character_size(rest);
    if (size == 0) {
      html += "\xef\xbf\xbd";
    } else if (std::string_view("<>&\"'").find(rest.front()) != std::string_view::npos) {
      html += fmt::format("&#{:d};", rest.front());
    } else {
      html += rest.substr(0, size);
    }
    rest.remove_prefix(size == 0 ? 1 : size);
  }
  return html;
}

std::string table_html(const Table& table) {
  if (table.rows.empty()) return "";
  const std::vector<Table::Column> columns = table.columns_in_use();
  std::string html = fmt::format("<section><h2>{}</h2>\n<div class=\"scroll\"><table><thead><tr>",
                                 escape(table.title));
  for (const auto [index, is_numeric] : columns) {
    html += fmt::format("<th{}><button>{}</button></th>", is_numeric ? " class=\"number\"" : "",
                        escape(table.headings[index]));
  }
  html += "</tr></thead><tbody>\n";
  for (const auto& row : table.rows) {
    html += "<tr>";
    for (const Table::Column& column : columns) html += cell_html(row[column.index]);
    html += "</tr>\n";
  }
  return html + "</tbody></table></div></section>\n";
}

}  // namespace kiln::cli
