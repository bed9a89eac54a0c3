#include "ops/cholesky/workbench.hpp"

#include "numeric.hpp"

namespace kiln::cholesky {
namespace {

Pointer team_memory(Builder& builder, const Task& task, const Tiling& tiling, const Value& place) {
  const int size = tiling.team_size(task.element_bytes());
  return builder.shared(codegen::scalar_of(task.dtype), tiling.teams * size).advanced(place, size);
}

}  // namespace

Workbench::Workbench(Builder& builder, const Task& task, const Tiling& tiling)
    : builder_(builder),
      task_(task),
      tiling_(tiling),
      team_(tiling.one_warp() ? std::optional(codegen::Team(builder, tiling.lanes)) : std::nullopt),
      lane_(team_ ? team_->lane() : builder.thread_index()),
      place_(tiling.teams > 1 ? team_->index() : Value(0)),
      frame_(builder, task, tiling.teams, place_),
      shared_(team_memory(builder, task, tiling, place_)),
      sweep_row_(lane_ / tiling.sweep_columns()),
      sweep_column_(lane_ % tiling.sweep_columns()) {}

void Workbench::sync() const { team_ ? team_->sync() : builder_.barrier(); }

Value Workbench::zero() const { return builder_.constant(shared_.element(), 0); }

void Workbench::report(const Value& info) const {
  builder_.when(equal(lane_, 0) & frame_.exists(), [&] { frame_.report(info); });
}

Value Workbench::padded(const Value& value, const Value& row, const Value& column) const {
  return task_.ragged ? select(equal(row, column) & (row >= frame_.order()), 1, value) : value;
}

std::vector<Workbench::Offset> Workbench::share_of(const Window& window) const {
  const int rows = tiling_.sweep_rows();
  // A solve with a lone panel reads the rows that pad it, so they too are filled.
  const int end = tiling_.one_panel() ? tiling_.padded_order() : tiling_.order;
  std::vector<Offset> share;
  for (int row = window.known_row / rows * rows; row < end; row += rows) {
    const int right = std::min(tiling_.width, row + rows);
    for (int column = 0; column < right; column += tiling_.sweep_columns())
      share.push_back({row, column});
  }
  return share;
}

void Workbench::sweep(
    const View& matrix, const Window& window,
    const std::function<void(Offset, const Pointer&, const Value&)>& visit) const {
  const Value own_row = sweep_row_.to(Scalar::i32);
  const Value own_column = window.column + sweep_column_;

  // For each of the share's columns, how many rows come before the first that is wanted. An access
  // then costs one comparison with a constant.
  std::vector<Value> skipped;
  for (int column = 0; column < tiling_.width; column += tiling_.sweep_columns()) {
    const Value top = max(window.row, own_column + column).to(Scalar::i32);
    skipped.push_back(select(frame_.exists(), top - own_row, 2 * Cholesky::max_order));
  }

  Pointer address = matrix.row(sweep_row_) + own_column;
  int at_row = 0;
  for (const Offset offset : share_of(window)) {
    address = address.advanced(matrix.ld, offset.row - at_row);
    at_row = offset.row;
    Value wanted = skipped[offset.column / tiling_.sweep_columns()] <= offset.row;
    if (task_.ragged || offset.row + tiling_.sweep_rows() > tiling_.order)
      wanted = wanted & (own_row < frame_.order().to(Scalar::i32) - offset.row);
    visit(offset, address + offset.column, wanted);
  }
}

std::vector<Value> Workbench::load(const View& matrix, const Window& window) const {
  std::vector<Value> share;
  sweep(matrix, window, [&](Offset offset, const Pointer& address, const Value& wanted) {
    share.push_back(padded(tiles::load(builder_, {address, wanted}), sweep_row_ + offset.row,
                           window.column + sweep_column_ + offset.column));
  });
  return share;
}

void Workbench::put(std::span<const Value> share, const Window& window) const {
  const Pointer first = first_of_share();
  for (std::size_t i = 0; const Offset offset : share_of(window))
    (first + offset.row * tiling_.pitch() + offset.column).store(share[i++]);
}

void Workbench::fetch(const View& matrix, const Window& window) const {
  const std::vector<Value> share = load(matrix, window);
  sync();
  put(share, window);
  sync();
}

void Workbench::fetch_transposed(const Value& column) const {
  sync();
  const Value rows_left = tiling_.order - column;
  const Value end = min(column + tiling_.width, tiling_.order);
  builder_.repeat(lane_, select(frame_.exists(), end, 0), tiling_.lanes, [&](const Value& i) {
    const Value skipped = (i - column).to(Scalar::i32);
    Pointer address = frame_.l().row(column) + i;
    std::vector<Value> values;
    for (int j = 0; j < tiling_.width; ++j) {
      Value wanted = skipped <= j;
      if (j > (tiling_.order - 1) % tiling_.width) wanted = wanted & (rows_left > j);
      if (task_.ragged) wanted = wanted & (column + j < frame_.order());
      values.push_back(padded(tiles::load(builder_, {address, wanted}), column + j, i));
      address = address + frame_.l().ld;
    }
    store_elements(builder_, row(i), tiling_.vector, values);
  });
  sync();
}

void Workbench::store(const Window& window) const {
  const Pointer first = first_of_share();
  sweep(frame_.l(), window, [&](Offset offset, const Pointer& address, const Value& wanted) {
    const Value value = (first + offset.row * tiling_.pitch() + offset.column).load();
    builder_.when(wanted, [&] { address.store(value); });
  });
}

}  // namespace kiln::cholesky
