#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kiln/types.hpp"

namespace kiln::cli {

/// A densely packed row-major matrix on the host.
template <Element T>
struct HostMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<T> values;
};

/// An array of any axes. A format that has only two holds it as the matrix.
template <Element T>
struct HostArray : HostMatrix<T> {
  std::optional<std::vector<std::int64_t>> shape{};  ///< Absent if it is from such a format.
};

/// What a reader accepts. It checks the size before it takes memory for it.
struct Expectation {
  /// The most zeros that a file may leave out of a dense matrix: 512 MB of them. Without a limit,
  /// a file of three lines could ask for any amount of memory.
  static constexpr std::int64_t max_implied_zeros = std::int64_t{1} << 26;
  /// The same for the rows of a matrix with no columns, each of which may yield a result.
  static constexpr std::int64_t max_empty_rows = std::int64_t{1} << 24;

  // Of the number of rows, and of columns.
  std::int64_t least = 0;
  std::int64_t most = 2'147'483'647;
  bool finite = false;
  bool vector_is_column = false;  ///< How to take an array of one dimension.
  bool any_axes = false;  ///< Whether to take one of more than two, with its first as the rows.
};

}  // namespace kiln::cli
