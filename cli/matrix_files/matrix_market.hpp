#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "kiln/operator.hpp"
#include "kiln/types.hpp"

namespace kiln::cli {

/// A densely packed row-major matrix on the host.
template <Element T>
struct HostMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<T> values;
};

// Both readers take every real form of Matrix Market. They report a fault as
// `Status::invalid_argument`, with the file, the line and the cause.

/// Reads an A, whose entries must be finite.
Operator read_operator(const std::filesystem::path& path);

/// Reads a B or a C, which may hold infinities and NaNs, and may have no columns.
HostMatrix<double> read_matrix(const std::filesystem::path& path);

/// A Matrix Market array, in the fewest digits that read back as the same `T`.
template <Element T>
std::string format_matrix(const HostMatrix<T>& matrix);

}  // namespace kiln::cli
