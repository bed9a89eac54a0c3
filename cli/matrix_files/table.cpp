// A table starts at the first line that holds only numbers, and has one separator throughout.
// Wherever a file can be read in two ways, it is refused.

#include "matrix_files/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "matrix_files/numbers.hpp"

namespace kiln::cli {
namespace {

/// Takes the first cell off a line.
std::string_view take_cell(std::string_view& line, char separator) {
  std::size_t end = 0;
  for (bool quoted = false; end < line.size(); ++end) {
    const char c = line[end];
    if (c == '"') quoted = !quoted;
    if (!quoted && (separator == ' ' ? is_blank(c) : c == separator)) break;
  }
  const std::string_view cell = trimmed(line.substr(0, end));
  line.remove_prefix(std::min(end + 1, line.size()));
  const bool in_quotes = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
  return in_quotes ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// The last title, or the start of a file that has none.
TextFile skip_titles(TextFile file) {
  const auto is_number = [](std::string_view w) { return is_real(w.substr(w.find('*') + 1)); };
  TextFile title = file;
  while (file.next_line()) {
    const std::vector<std::string_view> words = words_of(file.line());
    if (words.empty()) continue;
    if (std::ranges::all_of(words, is_number)) return title;
    title = file;
  }
  if (title.line_number() > 0)
    title.fail(title.quoted() + " is not a row of real numbers, nor is any other line");
  file.fail(file.line_number() == 0 ? "the file is empty" : "the file holds no numbers");
}

char separator_below(const TextFile& title) {
  const auto is_undivided = [](const Rows& row) {  // Repeats share their text.
    return row.margin == 0 && row.cells.front().data() == row.cells.back().data();
  };
  const auto is_numbers = [](const Rows& row) { return std::ranges::all_of(row.cells, is_real); };
  const auto lacks = [&](char c) {
    return Rows{title, ';'}.all_below(
        [c](const Rows& row) { return row.file.line().find(c) == std::string_view::npos; });
  };
  if (!Rows{title, ';'}.all_below(is_undivided)) return ';';
  const char blank = lacks(' ') ? '\t' : ' ';  // Tabs among spaces only line the values up.
  Rows csv{title, ','};
  if (csv.all_below(is_undivided)) return !lacks(',') && csv.all_below(is_numbers) ? ',' : blank;

  // The commas either separate values or are decimal.
  if (!csv.next() || !is_numbers(csv)) return blank;
  if (!lacks('.') || !Rows{title, blank}.all_below(is_numbers)) return ',';
  const auto is_like_first = [&](const Rows& row) {
    return is_numbers(row) && row.margin + row.cells.size() == csv.margin + csv.cells.size();
  };
  if (!csv.all_below(is_like_first)) return blank;
  if (csv.cells.size() == 2 && matches("*?,[! ]*", title.line())) return ',';  // It names both.
  csv.file.fail("a comma in " + csv.file.quoted() +
                " could separate values or be a decimal mark; " +
                "put a space after each one that separates, or use decimal points");
}

void require_shape_of(const Rows& first, const Rows& row) {
  if (row.margin != first.margin) {
    (row.margin > first.margin ? row : first)
        .file.fail(fmt::format("cell {} is empty", std::min(row.margin, first.margin) + 1));
  }
  if (row.cells.size() == first.cells.size()) return;
  row.file.fail(fmt::format("this row has {} value(s), but line {} has {}; write one row a line",
                            row.cells.size(), first.file.line_number(), first.cells.size()));
}

std::vector<double> read_numbers(Rows row, bool finite) {
  const std::size_t most = row.file.bytes_left() + Expectation::max_implied_zeros;
  std::vector<double> values;
  RealReader reals(row.file, finite);
  while (row.next()) {
    const std::string_view line = trimmed(row.file.line());
    if (line.find('\t') < line.size() && matches("*[0-9] [0-9][0-9][0-9]*", line))
      row.file.fail("a space could group thousands or divide values; remove it, or put a tab");
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (row.cells[i].empty()) row.file.fail(fmt::format("cell {} is empty", row.margin + i + 1));
      values.push_back(reals.read(row.cells[i]));
    }
    if (values.size() > most)
      row.file.fail("repeat counts stand for over 2^26 values; write them out");
  }
  // Those who separate with semicolons do so because their commas are decimal.
  if (row.separator != ';') reals.require_clear_commas();
  return values;
}

}  // namespace

bool Rows::next() {
  constexpr std::int64_t max_repeated = 65'536;  // Bounds the memory that a short line asks for.
  for (cells.clear(); cells.empty() && file.next_line();) {
    // MATLAB ends a row with a semicolon, whatever separates its values.
    std::string_view line = file.line().substr(0, file.line().find_last_not_of("; \t") + 1);
    margin = 0;
    if (line == R"("")") {  // As pandas saves an empty cell in a lone column.
      cells.emplace_back();
      break;
    }
    while (!line.empty()) {
      const std::string_view cell = take_cell(line, separator);
      const std::size_t star = cell.find('*');  // Fortran shortens 0.0 0.0 0.0 to 3*0.0.
      const std::int64_t count =
          star == std::string_view::npos ? 0 : count_in(cell.substr(0, star));
      if (count > 0 && is_real(cell.substr(star + 1)) &&
          std::ssize(cells) + count <= max_repeated) {
        cells.insert(cells.end(), count, cell.substr(star + 1));
      } else if (!cell.empty() || (separator != ' ' && !cells.empty())) {
        cells.push_back(cell);
      } else if (separator != ' ') {
        ++margin;
      }
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
  }
  return !cells.empty();
}

HostMatrix<double> parse_plain_text(const TextFile& file, const Expectation& expected) {
  const TextFile title = skip_titles(file);
  const Rows top{file, separator_below(title)};
  Rows first{title, top.separator};
  std::vector<double> values = read_numbers(first, expected.finite);
  if (!first.next()) title.fail("the file holds no numbers");

  const std::optional<StatedSize> size = read_stated_size(top, first);
  if (size) values.erase(values.begin(), values.end() - size->rows * size->columns);
  for (Rows row = first; !size && row.next();) require_shape_of(first, row);
  reject_doubtful_labels(top, first, size.has_value());

  const std::int64_t columns = size ? size->columns : std::ssize(first.cells);
  const std::int64_t rows = std::ssize(values) / columns;
  if (std::max(rows, columns) > expected.most) {
    first.file.fail(fmt::format("the matrix is {} x {}, but each size must be from {} to {}", rows,
                                columns, expected.least, expected.most));
  }
  return {rows, columns, std::move(values)};
}

}  // namespace kiln::cli
