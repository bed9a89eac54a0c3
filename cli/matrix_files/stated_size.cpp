#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "matrix_files/numbers.hpp"
#include "matrix_files/table.hpp"

namespace kiln::cli {
namespace {

/// Octave's `save` puts a name, a type and a size in comments above each variable.
std::optional<StatedSize> octave_size(TextFile file) {
  // The other types list indices, a diagonal, a range's ends or columns.
  constexpr std::array by_rows{"matrix", "float matrix", "bool matrix",
                               "scalar", "float scalar", "bool"};
  std::optional<StatedSize> size;
  for (bool named = false; file.next_whole_line(); named = file.line().starts_with("# name: ")) {
    std::string_view value = trimmed(file.line().substr(file.line().find(':') + 1));
    if (value.starts_with("global ")) value.remove_prefix(value.find(' ') + 1);
    const bool is_type = named && file.line().starts_with("# type: ");
    if (is_type && size) file.fail("a second variable starts here; save one matrix to a file");
    if (is_type) size = {1, 1};
    if (!size) continue;
    if (file.line().starts_with("# rows: ")) size->rows = count_in(value);
    if (file.line().starts_with("# columns: ")) size->columns = count_in(value);
    if (file.line().starts_with("# ndims: ") ||
        (is_type && std::ranges::count(by_rows, value) == 0)) {
      file.fail(
          fmt::format("after {}, Octave lists no rows of reals; use save -ascii -double on "
                      "a full, real matrix",
                      file.quoted()));
    }
  }
  return size;
}

/// The values from a line on, and how many of their lines end where a row or a column would.
struct Tally {
  std::int64_t values = 0, lines = 0, row_ends = 0, column_ends = 0;

  Tally(Rows row, StatedSize size) {
    do {
      values += std::ssize(row.cells);
      ++lines;
      if (size.columns > 0 && values % size.columns == 0) ++row_ends;
      if (size.rows > 0 && values % size.rows == 0) ++column_ends;
    } while (row.next());
  }
};

/// Lines of equal length show nothing unless they are rows: Fortran wraps a whole array so, and by
/// columns. A short line after each row does show where it ends.
void require_rows(const Rows& first, StatedSize size, const TextFile& blamed) {
  const Tally tally(first, size);
  if (tally.values != size.rows * size.columns) {
    blamed.fail(fmt::format("the size is given as {} x {}, but {} value(s) follow, in {} line(s)",
                            size.rows, size.columns, tally.values, tally.lines));
  }
  const bool is_wrapped = size.columns % std::ssize(first.cells) != 0 &&
                          (size.rows == size.columns || tally.column_ends < size.columns);
  if (size.rows == 1 || size.columns == 1) return;
  if (tally.row_ends == size.rows && (tally.lines == size.rows || is_wrapped)) return;
  blamed.fail(
      fmt::format("the {} x {} values that follow could be listed by rows or by columns; "
                  "write one row a line",
                  size.rows, size.columns));
}

}  // namespace

std::optional<StatedSize> read_stated_size(const Rows& top, Rows& first) {
  if (const auto size = octave_size(top.file)) {
    require_rows(first, *size, first.file);
    return size;
  }
  const std::size_t width = first.cells.size();
  const StatedSize size{count_in(first.cells.front()), count_in(first.cells.back())};
  Rows below = first;
  if (width > 2 || size.rows == 0 || size.columns == 0 || !below.next()) return {};
  if (first.margin > below.margin) return {};  // It is a row that starts with an empty cell.
  if (below.cells.size() != width) {
    require_rows(below, size, first.file);
    first = below;
    return size;
  }
  // It is as wide as the rows. Two lines of whole numbers, such as 1 2 and 3 4, are always rows.
  const Tally tally(below, size);
  if (tally.lines == 1 && std::ranges::all_of(below.cells, is_whole)) return {};
  if (tally.values == size.rows * size.columns || (width == 1 && tally.values == size.rows)) {
    first.file.fail(
        fmt::format("{} could be the size or a row; remove it and write one row a "
                    "line, or to keep it write {}.0",
                    first.file.quoted(), size.rows));
  }
  return {};
}

}  // namespace kiln::cli
