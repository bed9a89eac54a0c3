#pragma once

// From the matrices of files to those on a device.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kiln/device.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::cli {

/// Reads a matrix that must have `rows`, and `columns` if they are given. `role` names it.
HostMatrix<double> read_operand(const std::string& file, std::string_view role, std::int64_t rows,
                                std::optional<std::int64_t> columns);

/// Refuses the operator of `file` if an entry overflows `dtype`, whether or not `alpha` scales it.
void require_in_range(const Operator& a, double alpha, DType dtype, const std::string& file);

/// Rounds the matrix of `file` to `T`, and refuses a finite value that would overflow.
template <Element T>
HostMatrix<T> narrow(HostMatrix<double> matrix, const std::string& file);

template <Element T>
Matrix upload(const Device& device, const Stream& stream, const HostMatrix<T>& host) {
  const Matrix matrix = device.allocate(dtype_of<T>, host.rows, host.columns);
  stream.upload<T>(matrix, host.values);
  return matrix;
}

}  // namespace kiln::cli
