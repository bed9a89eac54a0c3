#include "ops/matmul/panel/tiling.hpp"

#include <algorithm>

#include "fail.hpp"

namespace kiln::matmul::panel {

Geometry::Geometry(const Target& target) : warp_size(target.subgroup_width) {
  const auto found = std::ranges::find(target.matrix_cores, chunk_columns, &MatrixCore::k);
  if (found == target.matrix_cores.end()) refuse("{} has no f64 matrix cores", target.architecture);
  core = *found;
  panel_rows = core.n;
  units = core.a.row.count;
}

Boxes cover_with_boxes(const Product& product, int rows) {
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

}  // namespace kiln::matmul::panel
