#include "ops/element/structure/block.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace kiln::element::structure {
namespace {

Constant empty_matrix(int columns, std::size_t capacity) {
  Constant matrix{.columns = columns};
  matrix.entry_columns.reserve(capacity);
  matrix.entry_values.reserve(capacity);
  return matrix;
}

Constant half_turned(Constant matrix, double factor) {
  const int nonzeros = matrix.nonzeros();
  std::ranges::reverse(matrix.row_starts);
  std::ranges::reverse(matrix.entry_columns);
  std::ranges::reverse(matrix.entry_values);
  for (std::int32_t& start : matrix.row_starts) start = nonzeros - start;
  for (std::int32_t& column : matrix.entry_columns) column = matrix.columns - 1 - column;
  return scaled(std::move(matrix), factor);
}

}  // namespace

double row_norm(const Constant& matrix, int row) {
  double norm = 0;
  for_row(matrix, row, [&](int, double value) { norm += std::abs(value); });
  return norm;
}

Block relative_block(const Constant& matrix, double tolerance) {
  Block block{matrix, std::vector<double>(matrix.rows())};
  for (int row = 0; row < matrix.rows(); ++row) {
    const double norm = row_norm(matrix, row);
    block.slack[row] = std::isfinite(norm) ? tolerance * norm : 0;
  }
  return block;
}

Entry largest_entry(const Constant& matrix) {
  Entry largest;
  for (int row = 0; row < matrix.rows(); ++row) {
    for_row(matrix, row, [&](int column, double value) {
      if (std::abs(value) > std::abs(largest.value)) largest = {row, column, value};
    });
  }
  return largest;
}

Constant identity(int size) {
  return {size, index_run(0, size + 1), index_run(0, size), std::vector<double>(size, 1)};
}

Constant transposed(const Constant& matrix) {
  Constant result{matrix.rows(), Indices(matrix.columns + 1), Indices(matrix.nonzeros()),
                  std::vector<double>(matrix.nonzeros())};
  for (const int column : matrix.entry_columns) ++result.row_starts[column + 1];
  std::partial_sum(result.row_starts.begin(), result.row_starts.end(), result.row_starts.begin());
  Indices next = result.row_starts;
  for (int row = 0; row < matrix.rows(); ++row) {
    for_row(matrix, row, [&](int column, double value) {
      result.entry_columns[next[column]] = row;
      result.entry_values[next[column]++] = value;
    });
  }
  return result;
}

Constant scaled(Constant matrix, double factor) {
  for (double& value : matrix.entry_values) value *= factor;
  return matrix;
}

Constant kronecker(const Constant& slow, const Constant& fast) {
  const std::size_t count = slow.entry_values.size() * fast.entry_values.size();
  Constant result{slow.columns * fast.columns, {0}, Indices(count), std::vector<double>(count)};
  int next = 0;
  for (int i = 0; i < slow.rows(); ++i) {
    for (int k = 0; k < fast.rows(); ++k) {
      for_row(slow, i, [&](int j, double x) {
        for_row(fast, k, [&](int l, double y) {
          result.entry_columns[next] = j * fast.columns + l;
          result.entry_values[next++] = x * y;
        });
      });
      result.row_starts.push_back(next);
    }
  }
  return result;
}

int parity_of(const Constant& matrix) {
  for (const int parity : {1, -1}) {
    if (half_turned(matrix, parity) == matrix) return parity;
  }
  return 0;
}

Constant with_parity(const Constant& matrix, int parity) {
  const Constant turned = half_turned(matrix, parity);
  Constant mean{.columns = matrix.columns};
  for (int row = 0; row < matrix.rows(); ++row) {
    for (int column = 0; column < matrix.columns; ++column)
      mean.append(column, matrix.at(row, column) / 2 + turned.at(row, column) / 2);
    mean.end_row();
  }
  return mean;
}

double excess(const Block& block, const Constant& other) {
  std::vector<double> difference(other.columns);
  double most = 0;
  for (int row = 0; row < other.rows(); ++row) {
    double distance = 0;
    for_row(other, row, [&](int column, double value) { difference[column] = value; });
    for_row(block.matrix, row, [&](int column, double value) {
      distance += std::abs(std::exchange(difference[column], 0) - value);
    });
    for_row(other, row, [&](int column, double) {
      if (difference[column] != 0) distance += std::abs(std::exchange(difference[column], 0));
    });
    if (!std::isfinite(distance)) return HUGE_VAL;
    if (distance > 0) most = std::max(most, distance / block.slack[row]);
  }
  return most;
}

Constant denoised(const Block& block, double share) {
  const Constant& matrix = block.matrix;
  Constant result = empty_matrix(matrix.columns, matrix.nonzeros());
  for (int row = 0; row < matrix.rows(); ++row) {
    const double slack = share * block.slack[row];
    double noise = 0;
    for_row(matrix, row, [&](int, double value) {
      if (std::abs(value) <= slack) noise += std::abs(value);
    });
    const double threshold = noise <= slack ? slack : 0;
    for_row(matrix, row, [&](int column, double value) {
      if (std::abs(value) > threshold) result.append(column, value);
    });
    result.end_row();
  }
  return result;
}

Constant Cutter::cut(const Indices& rows, const Indices& columns) {
  const int width = static_cast<int>(columns.size());
  std::size_t most = 0;
  for (const int row : rows)
    most += std::min(width, matrix_.row_starts[row + 1] - matrix_.row_starts[row]);
  Constant part = empty_matrix(width, most);

  for (int k = 0; k < width; ++k) places_[columns[k]] = k;
  for (const int row : rows) {
    for_row(matrix_, row, [&](int column, double value) {
      if (places_[column] >= 0) part.append(places_[column], value);
    });
    part.end_row();
  }
  for (const int column : columns) places_[column] = -1;
  return part;
}

std::vector<double> Cutter::slack_of(const Indices& rows) const {
  std::vector<double> slack;
  slack.reserve(rows.size());
  for (const int row : rows) slack.push_back(slack_[row]);
  return slack;
}

}  // namespace kiln::element::structure
