#pragma once

#include <cstdint>
#include <optional>

#include "matrix_files/text_file.hpp"

namespace kiln::cli {

struct StatedSize {
  std::int64_t rows;
  std::int64_t columns;
  /// Lines are not rows, but the values are known to be all there, and in the order of the rows.
  bool wrapped = false;
};

/// The size that the line gives, as `rows columns` or as the order of a square matrix. Nothing if
/// the line is a row. Refuses a size whose values could follow by rows or by columns.
std::optional<StatedSize> read_size_line(const TextFile& file, char separator);

}  // namespace kiln::cli
