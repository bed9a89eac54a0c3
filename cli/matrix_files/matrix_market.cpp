#include "matrix_files/matrix_market.hpp"

#include <fmt/ranges.h>

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "fail.hpp"
#include "io/input.hpp"
#include "matrix_files/numbers.hpp"

namespace kiln::cli {
namespace {

using Words = std::vector<std::string_view>;

enum class Symmetry { general, symmetric, skew };

struct Header {
  bool coordinate = false;
  bool pattern = false;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< Lines of data.

  std::size_t words_per_entry() const { return (coordinate ? 2 : 0) + (pattern ? 0 : 1); }
};

Words words_on_line(const TextFile& file) { return words_of(file.line(), ""); }

/// Moves to the banner, past any title or comment. False if a line of numbers comes first.
bool find_banner(TextFile& file) {
  while (file.next_whole_line()) {
    const std::string_view line = trimmed(file.line());
    const std::string_view word(line.begin(), std::ranges::find_if(line, is_blank));
    if (lower_case(word).find("%matrixmarket") != std::string::npos) return true;
    if (is_real(word)) return false;
  }
  return false;
}

std::string keyword(const TextFile& file, std::size_t position, std::string_view what,
                    std::initializer_list<std::string_view> choices) {
  const std::string_view given = words_on_line(file)[position];
  std::string word = lower_case(given);
  if (std::ranges::find(choices, word) == choices.end()) {
    file.fail(fmt::format("the {} is {}, but must be one of: {}", what, excerpt(given),
                          fmt::join(choices.begin(), choices.end(), ", ")));
  }
  return word;
}

Header read_banner(TextFile& file) {
  if (file.bytes_left() == 0) file.fail("the file is empty");
  if (!find_banner(file) || words_on_line(file).size() != 5) {
    file.fail(
        "expected a Matrix Market banner, such as '%%MatrixMarket matrix array real general'");
  }
  keyword(file, 1, "object", {"matrix"});
  const std::string format = keyword(file, 2, "format", {"coordinate", "array"});
  const std::string field =
      keyword(file, 3, "field", {"real", "double", "integer", "unsigned-integer", "pattern"});
  const std::string symmetry =
      keyword(file, 4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});

  Header header{.coordinate = format == "coordinate", .pattern = field == "pattern"};
  if (symmetry == "symmetric" || symmetry == "hermitian") header.symmetry = Symmetry::symmetric;
  if (symmetry == "skew-symmetric") header.symmetry = Symmetry::skew;
  if (header.pattern && !header.coordinate) file.fail("a pattern must be in coordinate format");
  return header;
}

/// An array lists each column from this row down.
std::int64_t first_listed_row(Symmetry symmetry, std::int64_t column) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew ? column + 1 : column;
}

std::int64_t array_entries(const Header& header) {
  if (header.symmetry == Symmetry::general) return header.rows * header.columns;
  const std::int64_t side = header.rows - first_listed_row(header.symmetry, 0);
  return side * (side + 1) / 2;
}

/// `unread` bytes follow those that `file` has.
Header read_header(TextFile& file, const Expectation& expected, std::size_t unread = 0) {
  Header header = read_banner(file);
  if (!file.next_line()) file.fail("the file ends before the matrix's size");
  const Words words = words_on_line(file);
  if (words.size() != (header.coordinate ? 3 : 2)) {
    file.fail(fmt::format("expected the size as 'rows columns{}', with spaces between",
                          header.coordinate ? " entries" : ""));
  }
  header.rows = read_whole(file, words[0], "the number of rows", expected.least, expected.most);
  header.columns =
      read_whole(file, words[1], "the number of columns", expected.least, expected.most);
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    file.fail(fmt::format("a matrix with a symmetry must be square, not {} x {}", header.rows,
                          header.columns));
  }
  header.entries = header.coordinate ? read_whole(file, words[2], "the number of entries", 0,
                                                  std::numeric_limits<std::int64_t>::max())
                                     : array_entries(header);

  // Each word takes a character and a separator, but for the last.
  const std::size_t bytes = file.bytes_left() + unread;
  const std::size_t room = (bytes + 1) / (2 * header.words_per_entry());
  if (std::cmp_greater(header.entries, room)) {
    file.fail(fmt::format("the size calls for {} entries, but only {} bytes follow", header.entries,
                          bytes));
  }
  return header;
}

/// Moves to the line of the entry that has so many before it.
Words next_entry(TextFile& file, const Header& header, std::int64_t before) {
  if (!file.next_line())
    file.fail(fmt::format("the file ends after {} of its {} entries", before, header.entries));
  Words words = words_on_line(file);
  if (words.size() == header.words_per_entry()) return words;
  const char* const sparse = header.pattern ? "'row column'" : "'row column value'";
  file.fail(fmt::format("expected {}, but found {} word(s)",
                        header.coordinate ? sparse : "one value a line, column by column",
                        words.size()));
}

/// Calls `visit(row, column, value)` on each entry, listed or implied by symmetry.
void read_entries(TextFile& file, const Header& header, bool finite, const auto& visit) {
  RealReader reals(file, finite);
  std::optional<bool> lists_lower;
  std::int64_t row = first_listed_row(header.symmetry, 0) - 1, column = 0;
  for (std::int64_t entry = 0; entry < header.entries; ++entry) {
    const Words words = next_entry(file, header, entry);
    const double value = header.pattern ? 1 : reals.read(words.back());
    if (header.coordinate) {
      row = read_whole(file, words[0], "the row", 1, header.rows) - 1;
      column = read_whole(file, words[1], "the column", 1, header.columns) - 1;
    } else if (++row == header.rows) {
      row = first_listed_row(header.symmetry, ++column);
    }
    if (header.symmetry == Symmetry::skew && row == column && value != 0)
      file.fail("a skew-symmetric matrix must have a zero diagonal");
    visit(row, column, value);
    if (header.symmetry == Symmetry::general || row == column) continue;

    // Mirroring a matrix that is listed in full would double it.
    if (lists_lower.value_or(row > column) != (row > column))
      file.fail("entries lie on both sides of the diagonal; list one triangle, or say 'general'");
    lists_lower = row > column;
    visit(column, row, header.symmetry == Symmetry::skew ? -value : value);
  }
  if (file.next_line())
    file.fail(fmt::format("the file goes on after its {} entries", header.entries));
  reals.require_clear_commas();
}

}  // namespace

bool has_banner(TextFile file) { return find_banner(file); }

void preview_market(const std::string& name, std::string_view start, std::size_t unread,
                    const Expectation& expected) {
  TextFile file(name, start);
  // Comments may fill the start, and its last line may be cut.
  TextFile ahead = file;
  if (find_banner(ahead) && ahead.next_line() && ahead.bytes_left() > 0)
    read_header(file, expected, unread);
}

Operator parse_market_operator(TextFile& file, const Expectation& expected) {
  const Header header = read_header(file, expected);
  std::vector<Operator::Entry> entries;
  read_entries(file, header, expected.finite,
               [&](std::int64_t row, std::int64_t column, double value) {
                 if (value == 0) return;
                 entries.push_back(
                     {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value});
               });
  return blaming(file.name(),
                 [&] { return Operator(header.rows, header.columns, std::move(entries)); });
}

HostMatrix<double> parse_market_matrix(TextFile& file, const Expectation& expected) {
  const Header header = read_header(file, expected);
  const std::int64_t size = header.rows * header.columns;
  if (header.coordinate && size - header.entries > Expectation::max_implied_zeros) {
    file.fail(fmt::format("the file leaves out {} zeros, and the limit is {}; save it as an array",
                          size - header.entries, Expectation::max_implied_zeros));
  }
  HostMatrix<double> matrix{header.rows, header.columns, std::vector<double>(size)};
  read_entries(file, header, expected.finite,
               [&](std::int64_t row, std::int64_t column, double value) {
                 double& element = matrix.values[row * header.columns + column];
                 element = element == 0 ? value : element + value;  // 0 + -0 would lose the sign.
               });
  return matrix;
}

template <Element T>
std::string format_market(const HostMatrix<T>& matrix) {
  std::string text =
      fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", matrix.rows, matrix.columns);
  for (std::int64_t column = 0; matrix.rows > 0 && column < matrix.columns; ++column) {
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      const T value = matrix.values[row * matrix.columns + column];
      // A NaN's sign differs between devices and means nothing.
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}\n"),
                     std::isnan(value) ? std::abs(value) : value);
    }
  }
  return text;
}

template std::string format_market(const HostMatrix<double>&);
template std::string format_market(const HostMatrix<float>&);

}  // namespace kiln::cli
