// What stands above and beside the values of a table: titles, headers, indices and its size.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/input.hpp"
#include "matrix_files/numbers.hpp"
#include "matrix_files/table.hpp"

namespace kiln::cli {
namespace {

/// Any byte past ASCII may be part of one.
bool is_letter(unsigned char c) { return c > 0x7f || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

/// A number, or what is meant for one: "2.O", "l.5", "(1+2j)", "NA" or "#REF!".
bool stands_for_value(std::string_view word) {
  constexpr std::array missing{"na", "n/a", "none", "null", "true", "false"};
  if (is_real(word) || word.starts_with('#') || std::ranges::count(missing, lower_case(word)) > 0)
    return true;
  if (matches("\xef\xbc[\x8b-\x99]*", word)) return true;  // A full-width sign or digit.
  return std::ranges::any_of(word, is_digit) && (!is_letter(word[0]) || matches("?.[0-9]*", word));
}

bool is_fraction(std::string_view word) { return is_real(word) && !is_whole(word); }

/// A title may mention a whole number or two, as "Table 1" does, but not enough to fill a row.
bool could_hold_values(const Rows& title, std::size_t width) {
  const std::vector<std::string_view> words = words_of(title.file.line());
  if (words.empty() || stands_for_value(words[0]) || std::ranges::any_of(words, is_fraction))
    return true;
  if (title.cells.size() == width) {
    if (std::ranges::none_of(title.file.line(), is_letter)) return true;
    if (std::ranges::any_of(title.cells, stands_for_value)) return true;
    if (width > 1) return false;  // A header, such as "Column 1,Column 2".
    // Nothing beside a lone cell gives it away, so "ca.1.5" and a currency's sign count too.
    if (matches("*[0-9][.,][0-9]*", words[0]) || matches("[\x80-\xff]*[0-9]*", words[0]))
      return true;
  }
  return std::ranges::count_if(words, stands_for_value) >= static_cast<std::ptrdiff_t>(width);
}

/// pandas and R leave the column of row names without a heading.
bool omits_first_column(const Rows& header, const Rows& first) {
  const auto is_numbered = [](const Rows& row) { return is_whole(row.cells[0]); };
  const std::size_t named = header.cells.size(), width = first.cells.size();
  if (header.margin > first.margin) return header.margin + named == first.margin + width;
  return named + 1 == width && !matches("*[:=]*", header.file.line()) && is_numbered(first) &&
         first.all_below(is_numbered);
}

/// pandas and spreadsheets leave a column of missing values empty.
bool names_empty_column(const Rows& header, const Rows& first) {
  const std::size_t separators = std::ranges::count(first.file.line(), first.separator);
  return first.separator != ' ' && header.cells.size() > first.cells.size() &&
         header.margin + header.cells.size() <= separators + 1;
}

/// pandas numbers columns from 0. Other whole numbers that rise stand out only above fractions.
bool could_number_columns(const Rows& first) {
  if (!Rows(first).next()) return false;
  bool from_zero = true, rises = first.cells.size() > 1;
  for (std::size_t i = 0; i < first.cells.size(); ++i) {
    from_zero = from_zero && first.cells[i] == std::to_string(i);
    rises = rises && is_whole(first.cells[i]) &&
            (i == 0 || count_in(first.cells[i]) > count_in(first.cells[i - 1]));
  }
  const auto has_fractions = [](const Rows& row) {
    return std::ranges::all_of(row.cells, is_fraction);
  };
  return from_zero || (rises && first.all_below(has_fractions));
}

/// 0, 1, 2, ... or 1, 2, 3, ..., with only fractions beside them. R quotes only its row names.
bool could_number_rows(const Rows& first) {
  if (first.cells.size() == 1) return false;
  if (is_whole(first.cells[0]) && first.file.line().starts_with('"') &&
      std::ranges::count(first.file.line(), '"') == 2)
    return true;
  int number = first.cells[0] == "1" ? 1 : 0;
  const auto is_next = [&](const Rows& row) {
    return row.cells[0] == std::to_string(number++) &&
           std::all_of(row.cells.begin() + 1, row.cells.end(), is_fraction);
  };
  return Rows(first).next() && is_next(first) && first.all_below(is_next);
}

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

void reject_doubtful_labels(Rows top, const Rows& first, bool size_is_stated) {
  std::optional<Rows> header;
  bool all_named = false;
  while (top.next() && top.file.line_number() < first.file.line_number()) {
    if (top.cells[0].empty() || std::ranges::all_of(top.cells, is_real)) continue;  // Or the size.
    if (could_hold_values(top, first.cells.size())) {
      top.file.fail(top.file.quoted() +
                    " could be a title or a spoilt row; put # before it, or write only numbers");
    }
    all_named = all_named || (top.separator != ' ' && top.cells.size() == first.cells.size());
    header = top;
  }
  if (size_is_stated || all_named) return;
  if (header && names_empty_column(*header, first))
    first.file.fail("a column that has a heading is empty; fill it, or remove it");
  if (header && omits_first_column(*header, first)) {
    header->file.fail(
        "the first column has no heading, so it could be an index or values; "
        "remove it, or put # before this line");
  }
  if (header && header->cells.size() == first.cells.size()) return;
  const auto doubt = [&](std::string_view what, std::string_view labels) {
    first.file.fail(fmt::format("{} could be {} or values; remove it, or to keep it write {}.0",
                                what, labels, first.cells[0]));
  };
  if (could_number_columns(first)) doubt(first.file.quoted(), "a header");
  if (could_number_rows(first)) doubt("the first column", "an index");
}

}  // namespace kiln::cli
