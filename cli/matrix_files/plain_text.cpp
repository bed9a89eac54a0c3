// The lines before the first that holds only values are titles. Since a spoilt first row would pass
// for one, they are looked at again once the width of the rows is known.

#include "matrix_files/plain_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "io/input.hpp"
#include "io/messages.hpp"
#include "matrix_files/cells.hpp"
#include "matrix_files/numbers.hpp"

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

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  split_words(line, words, [](char c) { return is_blank(c) || c == ',' || c == ';' || c == '"'; });
  return words;
}

/// Moves to the first line of values.
void skip_titles(TextFile& file) {
  std::string complaint;  // About the first line that is partly numbers.
  while (file.next_line()) {
    const std::vector<std::string_view> words = words_of(file.line());
    const auto text = std::ranges::find_if_not(words, stands_for_value);
    if (text == words.end() && !words.empty()) return;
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

/// Whether the line gives the size of the rows below, and is too short or long to be one of them.
bool is_size_line(TextFile file, const TextLayout& layout) {
  const std::vector<std::string_view> size = words_of(file.line());
  if (size.size() > 2 || !file.next_line()) return false;
  std::vector<TextCell> row;
  split_cells(file.line(), layout.separator, row);
  return !row.empty() && row.size() != size.size() &&
         size.front() == std::to_string(layout.lines - 1) &&
         size.back() == std::to_string(row.size());
}

/// Walks the rows, and holds each to the shape of the first.
class Rows {
 public:
  Rows(TextFile& file, char separator) : file_(file), separator_(separator), first_line_(file) {
    split_cells(file.line(), separator, first_);
    cells_ = first_;
  }

  std::span<const TextCell> cells() const { return cells_; }

  bool next() {
    do {
      if (!file_.next_line()) return false;
      split_cells(file_.line(), separator_, cells_);
    } while (cells_.empty());
    return true;
  }

  void check_shape() const {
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
      file_.fail(fmt::format("this row has {} value(s), but the one on line {} has {}",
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

}  // namespace

HostMatrix<double> parse_plain_text(TextFile& file, const Expectation& expected) {
  const TextFile start = file;
  skip_titles(file);
  const TextLayout layout = survey_layout(file);
  const bool has_size_line = is_size_line(file, layout);
  if (has_size_line) file.next_line();
  const TextFile first_line = file;

  Rows rows(file, layout.separator);
  check_titles(start, file.line_number(), layout.separator, rows.cells());
  HostMatrix<double> matrix{layout.lines - (has_size_line ? 1 : 0), std::ssize(rows.cells())};
  if (std::max(matrix.rows, matrix.columns) > expected.most) {
    file.fail(fmt::format("the matrix is {} x {}, but each size must be from {} to {}", matrix.rows,
                          matrix.columns, expected.least, expected.most));
  }

  RealReader reals(file, expected.finite);
  matrix.rows = 0;
  do {
    for (const TextCell& cell : rows.cells()) matrix.values.push_back(reals.read(cell.text));
    rows.check_shape();
    ++matrix.rows;
  } while (rows.next());

  // Those who separate with semicolons do so because their commas are decimal.
  if (layout.separator != ';') reals.require_clear_commas();
  if (layout.could_be_one_column) {
    say(first_line.locate(fmt::format("reading {} as two values; if it is one, use decimal points",
                                      excerpt(trimmed(first_line.line())))));
  }
  return matrix;
}

}  // namespace kiln::cli
