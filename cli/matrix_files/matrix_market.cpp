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

#include "io/input.hpp"
#include "kiln/error.hpp"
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

/// Walks the lines of data.
class EntryLines {
 public:
  EntryLines(TextFile& file, const Header& header, bool finite)
      : file_(file), header_(header), reals_(file, finite) {}

  /// Moves to the next entry, and returns its value.
  double next() {
    if (!file_.next_line()) {
      file_.fail(fmt::format("the file ends after {} of its {} entries", read_, header_.entries));
    }
    ++read_;
    words_ = words_on_line(file_);
    if (words_.size() != header_.words_per_entry()) {
      const char* const sparse = header_.pattern ? "'row column'" : "'row column value'";
      file_.fail(fmt::format("expected {}, but found {} word(s)",
                             header_.coordinate ? sparse : "one value a line, column by column",
                             words_.size()));
    }
    return header_.pattern ? 1 : reals_.read(words_.back());
  }

  // Of a coordinate entry, from 0.
  std::int64_t row() const { return read_whole(file_, words_[0], "the row", 1, header_.rows) - 1; }
  std::int64_t column() const {
    return read_whole(file_, words_[1], "the column", 1, header_.columns) - 1;
  }

  void finish() {
    if (file_.next_line()) file_.fail(fmt::format("the file goes on after its {} entries", read_));
    reals_.require_clear_commas();
  }

  [[noreturn]] void fail(std::string_view cause) const { file_.fail(cause); }

 private:
  TextFile& file_;
  const Header& header_;
  RealReader reals_;
  Words words_;
  std::int64_t read_ = 0;
};

template <class Visit>
void read_array(EntryLines& lines, const Header& header, const Visit& visit) {
  for (std::int64_t column = 0; header.rows > 0 && column < header.columns; ++column) {
    for (auto row = first_listed_row(header.symmetry, column); row < header.rows; ++row) {
      visit(row, column, lines.next());
    }
  }
}

template <class Visit>
void read_coordinates(EntryLines& lines, const Header& header, const Visit& visit) {
  std::optional<bool> lists_lower;
  for (std::int64_t entry = 0; entry < header.entries; ++entry) {
    const double value = lines.next();
    const std::int64_t row = lines.row(), column = lines.column();
    if (header.symmetry == Symmetry::skew && row == column && value != 0) {
      lines.fail("a skew-symmetric matrix must have a zero diagonal");
    }
    if (header.symmetry != Symmetry::general && row != column) {
      // Mirroring a matrix that is listed in full would double it.
      if (lists_lower.value_or(row > column) != (row > column)) {
        lines.fail(
            "entries lie on both sides of the diagonal; list one triangle, or say 'general'");
      }
      lists_lower = row > column;
    }
    visit(row, column, value);
  }
}

/// Calls `visit(row, column, value)` on each entry, listed or implied by symmetry.
template <class Visit>
void read_entries(TextFile& file, const Header& header, bool finite, const Visit& visit) {
  const auto mirror = [&](std::int64_t i, std::int64_t j, double value) {
    visit(i, j, value);
    if (header.symmetry != Symmetry::general && i != j) {
      visit(j, i, header.symmetry == Symmetry::skew ? -value : value);
    }
  };
  EntryLines lines(file, header, finite);
  if (header.coordinate) {
    read_coordinates(lines, header, mirror);
  } else {
    read_array(lines, header, mirror);
  }
  lines.finish();
}

}  // namespace

bool has_banner(std::string_view text) {
  TextFile file("", text);
  return find_banner(file);
}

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
  try {
    return {header.rows, header.columns, std::move(entries)};
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("{}: {}", file.name(), error.what()));
  }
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
