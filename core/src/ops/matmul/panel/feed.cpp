#include "ops/matmul/panel/feed.hpp"

#include <algorithm>

namespace kiln::matmul::panel {

Slab::Source Slab::source_of(Builder& builder, const Value& box) const {
  const Value index = first_box + box;
  const auto in = [&](const Boxes::Run& run) {
    return Source{builder.constant(Scalar::u32, run.term),
                  (index - run.first_box) * boxes->rows + run.first_row};
  };
  Source source = in(boxes->runs.front());
  for (const Boxes::Run& run : std::span(boxes->runs).subspan(1)) {
    const Value reached = index >= run.first_box;
    const Source later = in(run);
    source = {select(reached, later.term, source.term), select(reached, later.row, source.row)};
  }
  return source;
}

bool has_whole_units(const Product& product) {
  return product.layout.b == Kind::packed &&
         std::ranges::all_of(product.term_columns, [&](int rows) {
           return rows * product.element_bytes() % unit_bytes == 0;
         });
}

int Cargo::tile_columns() const {
  return layout.tiling.width() * layout.geometry.strip_bytes() / product.element_bytes();
}

Slab Cargo::slab(const Value& tile, const Value& turn) const {
  const Tiling& t = layout.tiling;
  const Value first_box = turn % t.slabs * t.slab_boxes;
  const Value first_column = tile * tile_columns();
  return {&layout.boxes,
          first_column,
          min(frame.n() - first_column, tile_columns()),
          first_box,
          min(layout.boxes.count - first_box, t.slab_boxes),
          t.streamed ? std::optional(scripts.advanced(turn, schedule.script_bytes)) : std::nullopt};
}

}  // namespace kiln::matmul::panel
