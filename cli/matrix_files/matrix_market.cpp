#include "matrix_files/matrix_market.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>

#include "kiln/error.hpp"
#include "kiln/matmul.hpp"
#include "matrix_files/text_file.hpp"

namespace kiln::cli {
namespace {

constexpr std::string_view comment_marks = "%#";

/// The most zeros that a coordinate file may leave out of a dense matrix: 512 MB of them. Without
/// a limit, a file of three lines could ask for any amount of memory.
constexpr std::int64_t max_implied_zeros = std::int64_t{1} << 26;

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

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string keyword(const TextFile& file, std::size_t position, std::string_view what,
                    std::initializer_list<std::string_view> choices) {
  const std::string_view given = file.words()[position];
  std::string word = lower_case(given);
  if (std::ranges::find(choices, word) == choices.end()) {
    file.fail(fmt::format("the {} is {}, but must be one of: {}", what, excerpt(given),
                          fmt::join(choices, ", ")));
  }
  return word;
}

Header read_banner(TextFile& file) {
  if (!file.next_line("")) file.fail("the file is empty");
  if (file.words().size() != 5 || !lower_case(file.words()[0]).ends_with("%matrixmarket")) {
    file.fail(
        "expected a Matrix Market banner, such as '%%MatrixMarket matrix array real general'");
  }
  keyword(file, 1, "object", {"matrix"});
  const std::string format = keyword(file, 2, "format", {"coordinate", "array"});
  const std::string field = keyword(file, 3, "field", {"real", "double", "integer", "pattern"});
  const std::string symmetry =
      keyword(file, 4, "symmetry", {"general", "symmetric", "skew-symmetric"});

  Header header{.coordinate = format == "coordinate", .pattern = field == "pattern"};
  if (symmetry == "symmetric") header.symmetry = Symmetry::symmetric;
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

Header read_header(TextFile& file, std::int64_t min_columns, std::int64_t max_columns) {
  Header header = read_banner(file);
  if (!file.next_line(comment_marks)) file.fail("the file ends before the matrix's size");
  const auto words = file.words();
  if (words.size() != (header.coordinate ? 3 : 2)) {
    file.fail(fmt::format("expected the size as 'rows columns{}', with spaces between",
                          header.coordinate ? " entries" : ""));
  }
  header.rows = file.integer(words[0], "the number of rows", 1, Operator::max_size);
  header.columns = file.integer(words[1], "the number of columns", min_columns, max_columns);
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    file.fail(fmt::format("a matrix with a symmetry must be square, not {} x {}", header.rows,
                          header.columns));
  }
  header.entries = header.coordinate ? file.integer(words[2], "the number of entries", 0,
                                                    std::numeric_limits<std::int64_t>::max())
                                     : array_entries(header);

  // Each word takes a character and a separator, but for the last.
  const std::size_t room = (file.bytes_left() + 1) / (2 * header.words_per_entry());
  if (std::cmp_greater(header.entries, room)) {
    file.fail(fmt::format("the size calls for {} entries, but only {} bytes follow", header.entries,
                          file.bytes_left()));
  }
  return header;
}

/// Moves to an entry's line, and returns its value.
double read_value(TextFile& file, const Header& header, std::int64_t entry) {
  if (!file.next_line(comment_marks)) {
    file.fail(fmt::format("the file ends after {} of its {} entries", entry, header.entries));
  }
  if (file.words().size() != header.words_per_entry()) {
    const char* const sparse = header.pattern ? "'row column'" : "'row column value'";
    file.fail(fmt::format("expected {}, but found {} word(s)",
                          header.coordinate ? sparse : "one value a line, column by column",
                          file.words().size()));
  }
  return header.pattern ? 1 : file.real(file.words().back());
}

template <class Visit>
void read_array(TextFile& file, const Header& header, const Visit& visit) {
  std::int64_t entry = 0;
  for (std::int64_t column = 0; column < header.columns; ++column) {
    for (auto row = first_listed_row(header.symmetry, column); row < header.rows; ++row) {
      visit(row, column, read_value(file, header, entry++));
    }
  }
}

template <class Visit>
void read_coordinates(TextFile& file, const Header& header, const Visit& visit) {
  std::optional<bool> lists_lower;
  for (std::int64_t entry = 0; entry < header.entries; ++entry) {
    const double value = read_value(file, header, entry);
    const auto row = file.integer(file.words()[0], "the row", 1, header.rows) - 1;
    const auto column = file.integer(file.words()[1], "the column", 1, header.columns) - 1;
    if (header.symmetry == Symmetry::skew && row == column && value != 0) {
      file.fail("a skew-symmetric matrix must have a zero diagonal");
    }
    if (header.symmetry != Symmetry::general && row != column) {
      // Mirroring a matrix that is listed in full would double it.
      if (lists_lower.value_or(row > column) != (row > column)) {
        file.fail("entries lie on both sides of the diagonal; list one triangle, or say 'general'");
      }
      lists_lower = row > column;
    }
    visit(row, column, value);
  }
}

/// Calls `visit(row, column, value)` on each entry, listed or implied by symmetry.
template <class Visit>
void read_entries(TextFile& file, const Header& header, const Visit& visit) {
  const auto mirror = [&](std::int64_t i, std::int64_t j, double value) {
    visit(i, j, value);
    if (header.symmetry != Symmetry::general && i != j) {
      visit(j, i, header.symmetry == Symmetry::skew ? -value : value);
    }
  };
  if (header.coordinate) {
    read_coordinates(file, header, mirror);
  } else {
    read_array(file, header, mirror);
  }
  if (file.next_line(comment_marks)) {
    file.fail(fmt::format("the file goes on after its {} entries", header.entries));
  }
}

}  // namespace

Operator read_operator(const std::filesystem::path& path) {
  TextFile file(path);
  const Header header = read_header(file, 1, Operator::max_size);
  std::vector<Operator::Entry> entries;
  read_entries(file, header, [&](std::int64_t row, std::int64_t column, double value) {
    if (!std::isfinite(value)) {
      file.fail(fmt::format("an operator's entries must be finite, but this one is {}", value));
    }
    if (value == 0) return;
    entries.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value});
  });
  try {
    return {header.rows, header.columns, std::move(entries)};
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("{}: {}", path.string(), error.what()));
  }
}

HostMatrix<double> read_matrix(const std::filesystem::path& path) {
  TextFile file(path);
  const Header header = read_header(file, 0, Matmul::max_columns);
  const std::int64_t size = header.rows * header.columns;
  if (size - header.entries > max_implied_zeros) {
    file.fail(fmt::format("the file leaves out {} zeros, and the limit is {}; save it as an array",
                          size - header.entries, max_implied_zeros));
  }
  HostMatrix<double> matrix{header.rows, header.columns, std::vector<double>(size)};
  read_entries(file, header, [&](std::int64_t row, std::int64_t column, double value) {
    double& element = matrix.values[row * header.columns + column];
    element = element == 0 ? value : element + value;  // 0 + -0 would lose the sign.
  });
  return matrix;
}

template <Element T>
std::string format_matrix(const HostMatrix<T>& matrix) {
  std::string text =
      fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", matrix.rows, matrix.columns);
  for (std::int64_t column = 0; column < matrix.columns; ++column) {
    for (std::int64_t row = 0; row < matrix.rows; ++row) {
      const T value = matrix.values[row * matrix.columns + column];
      // A NaN's sign differs between devices and means nothing.
      fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}\n"),
                     std::isnan(value) ? std::abs(value) : value);
    }
  }
  return text;
}

template std::string format_matrix(const HostMatrix<double>&);
template std::string format_matrix(const HostMatrix<float>&);

}  // namespace kiln::cli
