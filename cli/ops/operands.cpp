#include "ops/operands.hpp"

#include <cmath>
#include <concepts>

#include "fail.hpp"
#include "half.hpp"

namespace kiln::cli {
namespace {

template <Element T>
T element_of(double value) {
  if constexpr (std::same_as<T, Float16>) {
    return to_float16(value);
  } else if constexpr (std::same_as<T, BFloat16>) {
    return to_bfloat16(value);
  } else {
    return static_cast<T>(value);
  }
}

bool overflows(DType dtype, double value) {
  return std::isfinite(value) && std::isinf(rounded_to(dtype, value));
}

[[noreturn]] void reject_overflow(const std::string& file, DType dtype, double value,
                                  std::int64_t row, std::int64_t column) {
  reject("{}: {}, in row {} and column {}, is outside the range of {}; use --dtype f64", file,
         value, row + 1, column + 1, name_of(dtype));
}

}  // namespace

void require_in_range(const Operator& a, double alpha, DType dtype, const std::string& file) {
  for (const auto& [row, column, value] : a.entries()) {
    if (overflows(dtype, value) && overflows(dtype, alpha * value)) {
      reject_overflow(file, dtype, value, row, column);
    }
  }
}

HostMatrix<double> read_operand(const std::string& file, std::string_view role, std::int64_t rows,
                                std::optional<std::int64_t> columns) {
  HostMatrix<double> matrix = read_matrix(file, {.vector_is_column = rows != 1});
  if (matrix.rows != rows || matrix.columns != columns.value_or(matrix.columns)) {
    reject("{} is {} x {}, but {} must be {} x {}", file, matrix.rows, matrix.columns, role, rows,
           columns.value_or(matrix.columns));
  }
  return matrix;
}

template <Element T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): for double, it is moved.
HostMatrix<T> narrow(HostMatrix<double> matrix, const std::string& file) {
  if constexpr (std::same_as<T, double>) {
    return matrix;
  } else {
    HostMatrix<T> rounded{matrix.rows, matrix.columns};
    rounded.values.reserve(matrix.values.size());
    for (const double value : matrix.values) {
      if (overflows(dtype_of<T>, value)) {
        const std::int64_t place = std::ssize(rounded.values);
        reject_overflow(file, dtype_of<T>, value, place / matrix.columns, place % matrix.columns);
      }
      rounded.values.push_back(element_of<T>(value));
    }
    return rounded;
  }
}

template HostMatrix<double> narrow(HostMatrix<double>, const std::string&);
template HostMatrix<float> narrow(HostMatrix<double>, const std::string&);
template HostMatrix<Float16> narrow(HostMatrix<double>, const std::string&);
template HostMatrix<BFloat16> narrow(HostMatrix<double>, const std::string&);

}  // namespace kiln::cli
