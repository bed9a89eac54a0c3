#include "ptx/panel/tiling.hpp"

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

}  // namespace kiln::ptx::panel
