#include "ptx/panel/accumulators.hpp"

#include "ptx/panel/schedule.hpp"

namespace kiln::ptx::panel {

Accumulators::Accumulators(Builder& builder, const matmul::Product& product, const Tiling& tiling,
                           bool has_m16)
    : k_(builder),
      element_(matmul::scalar_of(product.dtype)),
      unit_columns_(16 / product.element_bytes()),
      tiling_(tiling),
      has_m16_(has_m16) {
  const int count = index(tiling.groups * tiling.panels, 0, 0);
  sums_.reserve(count);
  for (int i = 0; i < count; ++i) sums_.emplace_back(k_.constant(Scalar::f64, 0));
}

int Accumulators::index(int panel, int row, int strip) const {
  return ((panel * 2 + row) * tiling_.strips + strip) * unit_columns_;
}

void Accumulators::multiply(int group, int panel, int strip, const Value& b, const Value& a) {
  // m16n8k4 is two of m8n8k4, whose rows g and g + 8 are here two neighbouring columns of B.
  const int at_once = has_m16_ ? 2 : 1;
  const char* text =
      has_m16_ ? "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {0}, {1}, {{{2}}}, {3}"
               : "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {0}, {{{1}}}, {{{2}}}, {3}";
  for (int first = 0; first < unit_columns_; first += at_once) {
    std::vector<Value> columns;
    std::vector<Value> before;
    std::vector<const Variable*> sums;
    for (int column = first; column < first + at_once; ++column) {
      columns.push_back(b.lane(column));
      for (int row = 0; row < 2; ++row) {
        sums.push_back(&sums_[index(group * tiling_.panels + panel, row, strip) + column]);
        before.push_back(sums.back()->get());
      }
    }
    const Value addend = pack(before);
    const Value after = k_.native(text, {addend.type()}, {pack(columns), a, addend})[0];
    for (int i = 0; i < after.lanes(); ++i) sums[i]->set(after.lane(i));
  }
}

void Accumulators::for_each_access(const Output& output, int panel, const Visit& visit) {
  const Value rows = (output.rows + panel * panel_rows).load(2);
  for (int row = 0; row < 2; ++row) {
    const Value exists = not_equal(rows.lane(row), Schedule::no_row);
    const Pointer c = output.frame->c()[rows.lane(row)] + output.column;
    for (int strip = 0; strip < tiling_.strips; ++strip) {
      for (int i = 0; i < unit_columns_; i += output.columns) {
        const int offset = strip * 8 * unit_columns_ + i;
        k_.when(exists & (output.column + offset < output.frame->n()),
                [&] { visit(index(panel, row, strip) + i, c + offset); });
      }
    }
  }
}

std::vector<Value> Accumulators::load_c(const Output& output, int first_panel, int panels) {
  const int first = index(first_panel, 0, 0);
  std::vector<Variable> loaded;
  for (int i = 0; i < index(panels, 0, 0); i += output.columns) {
    loaded.emplace_back(k_.constant(element_, 0, output.columns));
  }
  for (int panel = first_panel; panel < first_panel + panels; ++panel) {
    for_each_access(output, panel, [&](int sum, const Pointer& c) {
      loaded[(sum - first) / output.columns].set(c.load(output.columns, output.hint));
    });
  }
  std::vector<Value> values;
  for (const Variable& variable : loaded) {
    const Value wide = variable.get().to(Scalar::f64);
    for (int i = 0; i < output.columns; ++i) values.push_back(wide.lane(i));
  }
  return values;
}

void Accumulators::start_from_c(const Output& output) {
  const std::vector<Value> old = load_c(output, 0, tiling_.groups * tiling_.panels);
  for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i].set(output.frame->times_beta(old[i]));
}

void Accumulators::prefetch_c(const Output& output) {
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    for_each_access(output, panel, [&](int /*sum*/, const Pointer& c) {
      k_.native("prefetch.global.L2 [{0}]", {}, {c.address()});
    });
  }
}

void Accumulators::store(const Output& output, bool add_c) {
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    const int first = index(panel, 0, 0);
    const std::vector<Value> old = add_c ? load_c(output, panel, 1) : std::vector<Value>{};
    std::vector<Value> results;
    for (int i = 0; i < index(1, 0, 0); ++i) {
      const auto old_c = add_c ? std::optional(old[i]) : std::nullopt;
      results.push_back(output.frame->result(sums_[first + i].get(), old_c).to(element_));
    }
    for_each_access(output, panel, [&](int sum, const Pointer& c) {
      c.store(pack(std::span(results).subspan(sum - first, output.columns)), output.hint);
    });
  }
}

}  // namespace kiln::ptx::panel
