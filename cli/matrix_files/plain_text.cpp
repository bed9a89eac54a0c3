// The lines before the first that holds only values are titles. Since a spoilt first row would pass
// for one, they are looked at again once the width of the rows is known.

#include "matrix_files/plain_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/input.hpp"
#include "io/messages.hpp"
#include "matrix_files/cells.hpp"
#include "matrix_files/numbers.hpp"
#include "matrix_files/octave.hpp"
#include "matrix_files/size_line.hpp"

namespace kiln::cli {
namespace {

/// A number, or what is meant for one: "2.O", "(1+2j)", "NA" or "#REF!".
bool stands_for_value(std::string_view word) {
  if (is_real(word)) return true;
  const std::string lower = lower_case(word);
  constexpr std::array missing{"na", "n/a", "#n/a", "none", "null", "true", "false"};
  if (std::ranges::count(missing, lower) > 0) return true;
  if (word.starts_with('#') && word.size() > 1) return true;
  return std::ranges::any_of(word, is_digit) && (lower[0] < 'a' || lower[0] > 'z');
}

/// Moves to the first line of values, and returns the line before it.
std::string_view skip_titles(TextFile& file) {
  std::string_view last;
  std::string complaint;  // About the first line that is partly numbers.
  while (file.next_line()) {
    const std::vector<std::string_view> words = words_of(file.line());
    const auto text = std::ranges::find_if_not(words, stands_for_value);
    if (text == words.end() && !words.empty()) return last;
    last = file.line();
    if (complaint.empty() && text != words.end() && std::ranges::any_of(words, is_real)) {
      complaint =
          file.locate(excerpt(*text) + " is not a real number, and no line is only numbers");
    }
  }
  if (!complaint.empty()) refuse(complaint);
  file.fail(file.line_number() == 0 ? "the file is empty" : "the file holds no numbers");
}

/// Whether words among numbers could be a row of `width` with some spoilt, or with some strays.
bool resembles_row(std::span<const TextCell> cells, std::size_t width) {
  const std::size_t values = std::ranges::count_if(cells, stands_for_value, &TextCell::text);
  const std::size_t reals = std::ranges::count_if(cells, is_real, &TextCell::text);
  // Fortran fills a field with stars when its number does not fit.
  const std::size_t starred = std::ranges::count_if(cells, [](const TextCell& cell) {
    return cell.text.find_first_not_of('*') == std::string_view::npos;
  });
  if (cells.size() == width) return 2 * values >= width || values + starred == width;
  return reals >= width && 2 * reals > cells.size();
}

/// Refuses a title that could be a row, and a header that tells of a column of labels.
void check_titles(TextFile title, std::int64_t end, char separator, std::span<const TextCell> row) {
  std::vector<TextCell> cells;
  bool all_named = false;
  while (title.next_line() && title.line_number() < end) {
    split_cells(title.line(), separator, cells);
    const auto text = std::ranges::find_if_not(cells, stands_for_value, &TextCell::text);
    if (text == cells.end()) continue;
    if (resembles_row(cells, row.size())) {
      title.fail(excerpt(text->text) +
                 " is not a real number; if this line is a title, put # before it");
    }
    if (row.size() < 2 || cells.back().slot != row.back().slot) continue;
    all_named = all_named || cells[0].slot == row[0].slot;
    if (!all_named && cells[0].slot == row[1].slot) {
      title.fail(
          "the first column has no heading, so it may be an index; save the table without it");
    }
  }
}

/// pandas saves a missing value so if there is one column, lest it pass for a blank line.
void refuse_lone_empty_cells(TextFile file) {
  while (file.next_line()) {
    if (trimmed(file.line()) == R"("")") file.fail("cell 1 is empty");
  }
}

/// Such as "1 234" and "-12 000,5".
bool is_grouped_by_spaces(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const std::size_t mark = std::min(cell.find_first_of(".,"), cell.size());
  if (mark < 5 || cell.find(' ', mark) != std::string_view::npos) return false;
  for (std::size_t i = 0; i < mark; ++i) {
    if ((mark - i) % 4 == 0 ? cell[i] != ' ' : !is_digit(cell[i])) return false;
  }
  return true;
}

void refuse_grouping_between_tabs(const TextFile& file) {
  const std::string_view line = trimmed(file.line());
  if (line.find('\t') == std::string_view::npos) return;
  std::vector<std::string_view> cells;
  split_words(line, cells, [](char c) { return c == '\t'; });
  const auto grouped = std::ranges::find_if(cells, is_grouped_by_spaces, trimmed);
  if (grouped == cells.end()) return;
  file.fail(
      fmt::format("the space in {} could group thousands or divide values; remove it, or put a tab",
                  excerpt(trimmed(*grouped))));
}

/// Walks the rows, and holds each to the shape of the first.
class Rows {
 public:
  Rows(TextFile& file, char separator) : file_(file), separator_(separator), first_line_(file) {
    split_cells(file.line(), separator, first_);
    cells_ = first_;
  }

  std::span<const TextCell> cells() const { return cells_; }

  bool next() { return next_cells(file_, separator_, cells_); }

  void check_shape() const {
    if (separator_ == '\t' && !is_spaceless(file_)) refuse_grouping_between_tabs(file_);
    const std::size_t shared = std::min(cells_.size(), first_.size());
    // Tabs among spaces only line the values up.
    const bool has_slots = separator_ != '\t' || (is_spaceless(file_) && first_is_spaceless_);
    for (std::size_t i = 0; has_slots && i < shared; ++i) {
      if (separator_ != '\t' && i > 0 && cells_[i].slot == cells_[i - 1].slot) {
        file_.fail(fmt::format("expected '{}' before {}", separator_, excerpt(cells_[i].text)));
      }
      if (cells_[i].slot == first_[i].slot) continue;
      const TextFile& line = cells_[i].slot > first_[i].slot ? file_ : first_line_;
      line.fail(fmt::format("cell {} is empty", std::min(cells_[i].slot, first_[i].slot) + 1));
    }
    if (cells_.size() != first_.size()) {
      file_.fail(
          fmt::format("this row has {} value(s), but the one on line {} has {}; if rows are "
                      "wrapped, write each on one line, or start with a line that gives the size",
                      cells_.size(), first_line_.line_number(), first_.size()));
    }
  }

 private:
  static bool is_spaceless(const TextFile& file) {
    return file.line().find(' ') == std::string_view::npos;
  }

  TextFile& file_;
  char separator_;
  TextFile first_line_;
  bool first_is_spaceless_ = is_spaceless(first_line_);
  std::vector<TextCell> first_;
  std::vector<TextCell> cells_;
};

/// Reads the values of a matrix of about `size`, from the line that `file` is at.
HostMatrix<double> read_rows(TextFile& file, char separator, StatedSize size,
                             const Expectation& expected) {
  const std::int64_t most_values = std::ssize(file.line()) +
                                   static_cast<std::int64_t>(file.bytes_left()) +
                                   Expectation::max_implied_zeros;
  HostMatrix<double> matrix{0, size.columns};
  Rows rows(file, separator);
  RealReader reals(file, expected.finite);
  do {
    const std::int64_t rows_so_far = size.wrapped ? size.rows : matrix.rows + 1;
    if (std::max(rows_so_far, size.columns) > expected.most) {
      file.fail(fmt::format("the matrix is {} x {}, but each size must be from {} to {}",
                            std::max(size.rows, rows_so_far), size.columns, expected.least,
                            expected.most));
    }
    if (std::ssize(matrix.values) + std::ssize(rows.cells()) > most_values) {
      file.fail(fmt::format("repeat counts may stand for {} values in a file; write them out",
                            Expectation::max_implied_zeros));
    }
    for (const TextCell& cell : rows.cells()) matrix.values.push_back(reals.read(cell.text));
    if (!size.wrapped) rows.check_shape();
    matrix.rows = std::ssize(matrix.values) / matrix.columns;
  } while (rows.next());

  // Those who separate with semicolons do so because their commas are decimal.
  if (separator != ';') reals.require_clear_commas();
  return matrix;
}

/// Whether the line is one word, as a column's name is and a title seldom is.
bool names_one_column(std::string_view heading) {
  heading = trimmed(heading);
  return !heading.empty() && heading.find_first_of(" \t,;:=") == std::string_view::npos;
}

/// Every line is like `1,5`. That is CSV, unless its heading could be that of a single column.
void doubt_commas(const TextFile& first_line, std::string_view heading) {
  const std::string row = excerpt(trimmed(first_line.line()));
  if (names_one_column(heading)) {
    first_line.fail(
        fmt::format("under one heading, {} could be one value or two; use decimal points for one, "
                    "or put # before the heading for two",
                    row));
  }
  say(first_line.locate(
      fmt::format("reading {} as two values; if it is one, use decimal points", row)));
}

}  // namespace

HostMatrix<double> parse_plain_text(TextFile& file, const Expectation& expected) {
  const TextFile start = file;
  const std::string_view heading = skip_titles(file);
  const TextFile first_line = file;
  const TextLayout layout = survey_layout(file);
  std::vector<TextCell> row;
  split_cells(file.line(), layout.separator, row);
  if (row.empty()) file.fail("the row has only empty cells");
  check_octave_header(start, layout.lines, std::ssize(row));

  const std::optional<StatedSize> stated = read_size_line(file, layout.separator);
  if (stated) next_cells(file, layout.separator, row);
  const StatedSize size = stated.value_or(StatedSize{layout.lines, std::ssize(row)});
  check_titles(start, first_line.line_number(), layout.separator, row);
  if (size.columns == 1) refuse_lone_empty_cells(start);

  HostMatrix<double> matrix = read_rows(file, layout.separator, size, expected);
  if (stated && matrix.rows != stated->rows) {
    first_line.fail(fmt::format("as a size, this line calls for {} row(s), but the file has {}",
                                stated->rows, matrix.rows));
  }
  if (layout.commas_are_in_doubt) doubt_commas(first_line, heading);
  return matrix;
}

}  // namespace kiln::cli
