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

void Accumulators::load_c(const Output& output) {
  while (old_c_.size() * output.columns < sums_.size()) {
    old_c_.emplace_back(k_.constant(element_, 0, output.columns));
  }
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    for_each_access(output, panel, [&](int sum, const Pointer& c) {
      old_c_[sum / output.columns].set(c.load(output.columns, output.hint));
    });
  }
}

void Accumulators::store(const Output& output) {
  for (int panel = 0; panel < tiling_.groups * tiling_.panels; ++panel) {
    const int first = index(panel, 0, 0);
    std::vector<Value> results;
    for (int sum = first; sum < index(panel + 1, 0, 0); ++sum) {
      std::optional<Value> old;
      if (!old_c_.empty()) old = old_c_[sum / output.columns].get().lane(sum % output.columns);
      results.push_back(output.frame->result(sums_[sum].get().to(element_), old));
    }
    for_each_access(output, panel, [&](int sum, const Pointer& c) {
      c.store(pack(std::span(results).subspan(sum - first, output.columns)), output.hint);
    });
  }
}

}  // namespace kiln::ptx::panel
