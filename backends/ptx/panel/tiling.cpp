#include "ptx/panel/tiling.hpp"

#include <algorithm>
#include <unordered_set>

namespace kiln::ptx::panel {

Boxes cover_with_boxes(const matmul::Product& product, int rows) {
  Boxes boxes{.rows = rows, .place = std::vector(product.columns(), -1)};
  for (const int column : product.used_columns()) {
    const auto [term, row] = product.source_of(column);
    if (boxes.runs.empty() || boxes.runs.back().term != term) {
      boxes.runs.push_back({term, row, boxes.count});
    }
    const Boxes::Run& run = boxes.runs.back();
    boxes.place[column] = run.first_box * rows + row - run.first_row;
    boxes.count = boxes.place[column] / rows + 1;
  }
  return boxes;
}

std::vector<double> distinct_values(const matmul::Product& product) {
  constexpr std::size_t limit = 8191;  // 64 KB of shared memory.
  std::unordered_set<double> seen;
  for (const double value : product.entry_values) {
    if (seen.insert(value).second && seen.size() > limit) return {};
  }
  std::vector<double> values{0};
  values.insert(values.end(), seen.begin(), seen.end());
  std::sort(values.begin() + 1, values.end());
  return values;
}

}  // namespace kiln::ptx::panel
