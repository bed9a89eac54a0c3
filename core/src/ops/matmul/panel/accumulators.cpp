#include "ops/matmul/panel/accumulators.hpp"

#include <algorithm>

#include "ops/matmul/panel/schedule.hpp"

namespace kiln::matmul::panel {

Accumulators::Accumulators(Builder& builder, const Product& product, const Layout& layout)
    : k_(builder),
      element_(scalar_of(product.dtype)),
      unit_columns_(unit_bytes / product.element_bytes()),
      layout_(layout),
      geometry_(layout.geometry),
      tiling_(layout.tiling) {
  for (int value = 0; value < geometry_.core.d.values(); ++value) {
    if (std::ranges::count(units_, unit_of(value)) == 0) units_.push_back(unit_of(value));
  }
  const int count = index(tiling_.groups * tiling_.panels, 0, 0);
  sums_.reserve(count);
  for (int i = 0; i < count; ++i) sums_.push_back(k_.variable("sum", k_.constant(Scalar::f64, 0)));
}

Accumulators::Unit Accumulators::unit_of(int value) const {
  const Fragment& d = geometry_.core.d;
  return {d.column.offsets[value], d.row.offsets[value] % geometry_.units};
}

int Accumulators::index(int panel, int unit, int strip) const {
  return ((panel * static_cast<int>(units_.size()) + unit) * tiling_.strips + strip) *
         unit_columns_;
}

void Accumulators::multiply(int group, int panel, int strip, const Value& b, const Value& a) {
  const MatrixCore& core = geometry_.core;
  for (int first = 0; first < unit_columns_; first += core.m / geometry_.units) {
    const auto column_of = [&](const Fragment& fragment, std::size_t value) {
      return first + fragment.row.offsets[value] / geometry_.units;
    };
    std::vector<const Variable*> sums;
    for (int value = 0; value < core.d.values(); ++value) {
      const auto unit =
          static_cast<int>(std::ranges::find(units_, unit_of(value)) - units_.begin());
      sums.push_back(
          &sums_[index(group * tiling_.panels + panel, unit, strip) + column_of(core.d, value)]);
    }
    const auto of_b = [&](std::size_t value) { return b.lane(column_of(core.a, value)); };
    tiles::contract(k_, core, sums, tiles::map(core.a.values(), of_b), {a});
  }
}

Accumulators::Accesses Accumulators::accesses(const Output& output, int panel) const {
  const Value rows =
      (output.rows + panel * geometry_.panel_rows).load(units_.back().row + 1, output.rows_cache);
  const int rows_at_once = layout_.pairs_rows ? 2 : 1;
  Accesses all;
  for (int unit = 0; unit < std::ssize(units_); unit += rows_at_once) {
    const Value row = rows.lane(units_[unit].row);
    for (int strip = 0; strip < tiling_.strips; ++strip) {
      for (int i = 0; i < unit_columns_; i += output.columns) {
        const int offset = strip * geometry_.units * unit_columns_ +
                           layout_.column_of(units_[unit].place, i, unit_columns_);
        all.places.push_back(
            {output.staged ? *output.staged + row + offset * output.frame->c().points()
                           : output.frame->c().of({output.column, offset}, row),
             not_equal(row, Schedule::no_row) & output.frame->has(output.column + offset)});
        for (int lane = 0; lane < rows_at_once * output.columns; ++lane)
          all.sums.push_back(index(panel, unit + lane / output.columns, strip) + i +
                             lane % output.columns);
      }
    }
  }
  return all;
}

void Accumulators::load_c(const Output& output) {
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    const Accesses from = accesses(output, panel);
    std::ranges::move(output.frame->load_c(from.places, from.lanes(), output.hint),
                      std::back_inserter(old_c_));
  }
}

void Accumulators::store(const Output& output) {
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    const Accesses to = accesses(output, panel);
    const Tile results = tiles::map(to.places.size(), [&](std::size_t i) {
      Value sum = pack(tiles::map(to.lanes(), [&](std::size_t lane) {
        return sums_[to.sums[i * to.lanes() + lane]].get().to(element_);
      }));
      if (output.staged) return sum;
      const std::size_t access = panel * to.places.size() + i;
      return output.frame->result(sum,
                                  old_c_.empty() ? std::nullopt : std::optional(old_c_[access]));
    });
    const bool streams = output.hint == Cache::streaming && !output.staged;
    tiles::store(k_, to.places, results, streams ? tiles::Write::streaming : tiles::Write::plain);
  }
}

}  // namespace kiln::matmul::panel
