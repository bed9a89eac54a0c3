#include "matrix_files/size_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "io/input.hpp"
#include "io/messages.hpp"
#include "matrix_files/cells.hpp"
#include "matrix_files/numbers.hpp"

namespace kiln::cli {
namespace {

/// Where the lines end, among the values that follow a size.
struct LineBreaks {
  std::int64_t values = 0;
  std::int64_t at_row_ends = 0;
  std::int64_t at_column_ends = 0;  ///< Were the values listed by columns.
  bool evenly_spaced = true;
};

LineBreaks survey_breaks(TextFile file, char separator, StatedSize size, std::int64_t width) {
  LineBreaks breaks;
  std::vector<TextCell> cells;
  while (breaks.values <= size.rows * size.columns && next_cells(file, separator, cells)) {
    breaks.values += std::ssize(cells);
    if (breaks.values % size.columns == 0) ++breaks.at_row_ends;
    if (breaks.values % size.rows == 0) ++breaks.at_column_ends;
    breaks.evenly_spaced = breaks.evenly_spaced && std::ssize(cells) == width;
  }
  return breaks;
}

/// Even lines show nothing: Fortran writes a whole array so, and by columns.
bool shows_rows(const LineBreaks& breaks, StatedSize size) {
  return !breaks.evenly_spaced && breaks.at_row_ends == size.rows &&
         (size.rows == size.columns || breaks.at_column_ends < size.columns);
}

bool has_decimal_mark(const TextCell& cell) {
  return cell.text.find_first_of(".,") != std::string_view::npos;
}

}  // namespace

std::optional<StatedSize> read_size_line(const TextFile& file, char separator) {
  std::vector<TextCell> words, below;
  split_cells(file.line(), separator, words);
  if (words.empty() || words.size() > 2) return {};
  StatedSize size{count_in(words.front().text), count_in(words.back().text)};
  TextFile ahead = file;
  if (size.rows == 0 || size.columns == 0 || !next_cells(ahead, separator, below)) return {};

  const std::int64_t width = std::ssize(below);
  const bool could_be_row = below.size() == words.size();
  if (width == size.columns && !could_be_row) return size;

  const LineBreaks breaks = survey_breaks(file, separator, size, width);
  if (breaks.values != size.rows * size.columns) return {};
  const bool is_vector = size.rows == 1 || size.columns == 1;
  size.wrapped = is_vector ? !could_be_row : width < size.columns && shows_rows(breaks, size);
  if (size.wrapped) return size;
  if (!could_be_row) {
    file.fail(
        fmt::format("the {} x {} values that follow could be listed by rows or by columns; "
                    "write one row a line",
                    size.rows, size.columns));
  }

  if (!is_vector && words.size() == 2 && breaks.evenly_spaced) {
    const std::string doubt = fmt::format(
        "{} could be a row or the size; if it is a row, write {}.0, and if it is the size, remove "
        "it and write one row a line",
        excerpt(trimmed(file.line())), size.rows);
    if (std::ranges::all_of(below, has_decimal_mark)) file.fail(doubt);
    say(file.locate("reading a row, but " + doubt));
  }
  return {};
}

}  // namespace kiln::cli
