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
  std::vector<int> covered = product.used_columns();
  if (is_transposed(product.layout.b)) {
    covered.resize(product.columns());
    std::iota(covered.begin(), covered.end(), 0);
  }
  for (const int column : covered) {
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

int Layout::row_of(const Group& group, int column) const {
  const int within = column % geometry.panel_rows;
  const int place = column - within + (row_order.empty() ? within : row_order[within]);
  return place < std::ssize(group.rows) ? group.rows[place] : -1;
}

void fit_to_operands(Layout& layout, const Product& product, bool is_aligned) {
  if (is_transposed(product.layout.b)) {
    // A multiple of 8 would put all columns in the same banks.
    layout.is_flat = product.layout.b == Kind::packed && product.terms() == 1 &&
                     layout.tiling.slabs == 1 && product.columns() % 8 != 0;
    layout.pitch = layout.is_flat ? product.columns()
                                  : layout.tiling.slab_boxes * layout.boxes.rows + column_padding;
  }
  if (!is_transposed(product.layout.c)) return;
  const Fragment::Axis& threads = layout.geometry.core.d.column;
  layout.pairs_rows = is_aligned && product.layout.c == Kind::packed && !layout.tiling.stages_c &&
                      threads.step == 2 && product.rows() % 2 == 0;
  if (layout.pairs_rows) return;
  // Neighbouring threads then store neighbouring rows.
  for (int column = 0; column < layout.geometry.panel_rows; ++column)
    layout.row_order.push_back(column / threads.step + column % threads.step * threads.count);
}

}  // namespace kiln::matmul::panel
