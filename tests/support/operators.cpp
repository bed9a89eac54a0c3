#include "support/operators.hpp"

#include <cmath>
#include <random>

namespace kiln::test {

Operator from_rows(const std::vector<std::vector<double>>& rows) {
  std::vector<double> values;
  for (const auto& row : rows) values.insert(values.end(), row.begin(), row.end());
  return {std::ssize(rows), std::ssize(rows[0]), values.data(), std::ssize(rows[0])};
}

Operator random_operator(int rows, int columns, double density, unsigned seed) {
  std::mt19937 random(seed);
  std::bernoulli_distribution present(density);
  std::uniform_real_distribution<double> value(-2, 2);
  std::vector<Operator::Entry> entries;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      if (present(random)) entries.push_back({i, j, value(random)});
    }
  }
  return {rows, columns, std::move(entries)};
}

Operator prism_divergence(int points, int layers) {
  const int size = points * layers;
  std::vector<Operator::Entry> entries;
  for (int row = 0; row < size; ++row) {
    const int layer = row / points;
    const int point = row % points;
    for (int other = 0; other < points; ++other) {
      entries.push_back({row, layer * points + other, std::sin(1 + point + 7 * other)});
      entries.push_back({row, size + layer * points + other, std::cos(3 * point + other)});
    }
    for (int other = 0; other < layers; ++other) {
      entries.push_back({row, 2 * size + other * points + point, 1 / (layer - other + 0.5)});
    }
  }
  return {size, 3 * size, std::move(entries)};
}

}  // namespace kiln::test
