#include "ops/operands.hpp"

#include <fmt/format.h>

#include <cmath>
#include <concepts>

#include "half.hpp"
#include "io/messages.hpp"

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

}  // namespace

HostMatrix<double> read_operand(const std::string& file, std::string_view role, std::int64_t rows,
                                std::optional<std::int64_t> columns) {
  HostMatrix<double> matrix = read_matrix(file, {.vector_is_column = rows != 1});
  if (matrix.rows != rows || matrix.columns != columns.value_or(matrix.columns)) {
    refuse(fmt::format("{} is {} x {}, but {} must be {} x {}", file, matrix.rows, matrix.columns,
                       role, rows, columns.value_or(matrix.columns)));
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
      if (std::isfinite(value) && std::isinf(rounded_to(dtype_of<T>, value))) {
        const std::int64_t place = std::ssize(rounded.values);
        refuse(fmt::format(
            "{}: {}, in row {} and column {}, is outside the range of {}; use --dtype f64", file,
            value, place / matrix.columns + 1, place % matrix.columns + 1, name_of(dtype_of<T>)));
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
