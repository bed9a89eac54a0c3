#pragma once

// Plain text, as NumPy, MATLAB, Fortran and spreadsheets save it.

#include <optional>
#include <string_view>
#include <vector>

#include "matrix_files/host_matrix.hpp"
#include "matrix_files/text_file.hpp"

namespace kiln::cli {

/// Reads a row a line. Titles, a header and a line with the size may come first.
HostMatrix<double> parse_plain_text(const TextFile& file, const Expectation& expected);

/// A place in a table, which moves a line at a time and divides it into cells. A copy looks ahead.
struct Rows {
  TextFile file;
  char separator;                         ///< A space stands for any run of blanks.
  std::vector<std::string_view> cells{};  ///< Unquoted, and with none empty at either end.
  std::size_t margin = 0;                 ///< The empty cells before them.

  /// Moves to the next line that has cells. False at the end of the file.
  bool next();

  bool all_below(const auto& holds) const {
    for (Rows row = *this; row.next();) {
      if (!holds(row)) return false;
    }
    return true;
  }
};

struct StatedSize {
  std::int64_t rows, columns;
};

/// The size in Octave's comments, or in a line above the rows, which the values fill row by row.
/// `top` is at the file's start. `first` is at the first numbers, and moves on if they are the
/// size.
std::optional<StatedSize> read_stated_size(const Rows& top, Rows& first);

/// Refuses a title that could be a row, and a first row or column that could be labels.
void reject_doubtful_labels(Rows top, const Rows& first, bool size_is_stated);

}  // namespace kiln::cli
