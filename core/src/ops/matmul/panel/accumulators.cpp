#include "ops/matmul/panel/accumulators.hpp"

#include <algorithm>

#include "ops/matmul/panel/schedule.hpp"

namespace kiln::matmul::panel {

Accumulators::Accumulators(Builder& builder, const Product& product, const Layout& layout)
    : k_(builder),
      element_(scalar_of(product.dtype)),
      unit_columns_(unit_bytes / product.element_bytes()),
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

std::vector<Place> Accumulators::places(const Output& output, int panel) const {
  const Value rows = (output.rows + panel * geometry_.panel_rows).load(units_.back().row + 1);
  std::vector<Place> places;
  for (const Unit& unit : units_) {
    const Value row = rows.lane(unit.row);
    const Pointer c = output.frame->c()[row] + output.column;
    for (int strip = 0; strip < tiling_.strips; ++strip) {
      for (int i = 0; i < unit_columns_; i += output.columns) {
        const int offset = (strip * geometry_.units + unit.place) * unit_columns_ + i;
        places.push_back({c + offset, not_equal(row, Schedule::no_row) &
                                          (output.column + offset < output.frame->n())});
      }
    }
  }
  return places;
}

void Accumulators::load_c(const Output& output) {
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    std::ranges::move(tiles::load(k_, places(output, panel), output.columns, output.hint),
                      std::back_inserter(old_c_));
  }
}

void Accumulators::store(const Output& output) {
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    const std::vector<Place> to = places(output, panel);
    const Tile results = tiles::map(to.size(), [&](std::size_t i) {
      const std::size_t access = panel * to.size() + i;
      const Value sum = pack(tiles::map(output.columns, [&](std::size_t lane) {
        return sums_[access * output.columns + lane].get().to(element_);
      }));
      return output.frame->result(sum,
                                  old_c_.empty() ? std::nullopt : std::optional(old_c_[access]));
    });
    const bool streams = output.hint == Cache::streaming;
    tiles::store(k_, to, results, streams ? tiles::Write::streaming : tiles::Write::plain);
  }
}

}  // namespace kiln::matmul::panel
