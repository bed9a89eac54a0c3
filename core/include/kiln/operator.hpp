/// @file
/// The constant matrices that kiln compiles into kernels.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kiln/export.hpp"

namespace kiln {

/// A small constant matrix on the host, of which only the non-zeros are kept. They must be finite.
class KILN_API Operator {
 public:
  /// The most rows, and the most columns.
  static constexpr std::int64_t max_size = 4096;

  struct Entry {
    std::int32_t row;
    std::int32_t column;
    double value;
  };

  /// From entries in any order, counted from 0. Duplicates are summed.
  Operator(std::int64_t rows, std::int64_t columns, std::vector<Entry> entries);
  /// From a row-major array whose rows start `ld` elements apart.
  Operator(std::int64_t rows, std::int64_t columns, const double* values, std::int64_t ld);
  Operator(std::int64_t rows, std::int64_t columns, const float* values, std::int64_t ld);

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  /// Sorted by row, then column.
  std::span<const Entry> entries() const { return entries_; }

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::vector<Entry> entries_;
};

}  // namespace kiln
