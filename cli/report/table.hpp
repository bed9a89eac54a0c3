#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

struct Cell {
  std::string text;
  std::optional<double> value;  ///< Of a number, before it was rounded for show.
};

/// `format` is fmt's. With no value the cell is blank.
Cell number_cell(std::optional<double> value, std::string_view format);

/// Shown on a terminal or on the page. Both leave out a column that is blank throughout.
struct Table {
  struct Column {
    std::size_t index;
    bool is_numeric;
  };

  std::string title;
  std::vector<std::string> headings;
  std::vector<std::vector<Cell>> rows;

  std::vector<Column> columns_in_use() const;
};

/// The title, the aligned rows and a blank line; or nothing, if there are no rows.
std::string table_text(const Table& table);

}  // namespace kiln::cli
