// A core spreads a NaN even to sums that take 0 times it. Since the columns before a failed pivot
// must still be right, each is set aside before the next is eliminated, and the solve masks the
// columns from that pivot on.
#include "ops/cholesky/corner.hpp"

#include <cmath>

namespace kiln::cholesky {

using codegen::FieldArray;
using tiles::Tile;

Corner::Corner(Builder& builder, const Task& task, const Squares& squares,
               const codegen::Team& team, Value order)
    : k_(builder),
      task_(task),
      q_(squares),
      team_(team),
      order_(std::move(order)),
      row_(squares.row(team.lane())),
      inverse_(squares.values(), builder.constant(Scalar::f64, 0)),
      factor_(squares.values(), builder.constant(Scalar::f64, 0)),
      sound_(builder.constant(Scalar::u32, 0)) {
  if (builder.threads() == team.width()) return;
  published_ = builder.shared(Scalar::f64, 2 * q_.side() * q_.side());
  published_sound_ = builder.shared(Scalar::u32, 1);
}

// The steps that factor the square take the identity, stacked below it, to the inverse's transpose.
Tile Corner::factor(const Tile& square, const Value& first) {
  const int values = q_.values();
  const auto is_diagonal = [&](int v) { return equal(q_.column(team_.lane(), v), row_); };
  const FieldArray rest(2 * values, [&](int i) {
    const Value identity = select(is_diagonal(i % values), 1, 0, Scalar::f64);
    return i < values ? select(first + row_ < order_, square[i], identity) : identity;
  });
  const FieldArray done(2 * values, k_.constant(Scalar::f64, 0));
  const Variable is_sound(equal(sound_, first));
  for (int start = 0; start < q_.side(); start += q_.depth()) {
    k_.when(start > 0 ? first + start < order_ : Value(true), [&] {
      for (int j = start; j < start + q_.depth(); ++j) eliminate(j, rest, done, is_sound);
    });
  }

  const Tile inverse =
      transposed(tiles::map(values, [&](auto v) { return done[values + v].get(); }));
  for (int v = 0; v < values; ++v) {
    inverse_[v] = inverse[v];
    factor_[v] = select((q_.column(team_.lane(), v) <= row_) & !is_nan(done[v]), done[v], 0);
  }
  publish();
  // An infinite pivot times its inverse root is NaN.
  return tiles::map(values, [&](std::size_t v) {
    return select(is_diagonal(static_cast<int>(v)) & is_nan(done[v]), HUGE_VAL, done[v]);
  });
}

// It is a product on the cores too, in which all other columns are masked.
void Corner::eliminate(int column, const FieldArray& rest, const FieldArray& done,
                       const Variable& is_sound) {
  const int v = column / q_.depth();
  const int below = q_.values() + v;
  const Value pivot = clamped(task_, team_.broadcast(rest[v], q_.holder(column, column)));
  is_sound.set(is_sound.get() & (pivot > 0));
  sound_ = select(is_sound, sound_ + 1, sound_);

  const Value scale = rsqrt(pivot);
  const Value entry =
      (task_.min_pivot > 0 ? select(equal(row_, column), pivot, rest[v]) : rest[v].get()) * scale;
  const Value holds = equal(q_.column(team_.lane(), 0), column % q_.depth());
  done[v].set(select(holds, entry, done[v]));
  done[below].set(select(holds, rest[below] * scale, done[below]));
  if (column + 1 < q_.side())
    q_.add_product(k_, rest, {done[v].get(), done[below].get()}, -select(holds, entry, 0));
}

Tile Corner::transposed(const Tile& square) const {
  return tiles::map(square.size(), [&](std::size_t v) {
    const Value source = q_.holder(q_.column(team_.lane(), static_cast<int>(v)), row_);
    const FieldArray its(q_.values(), [&](int w) { return team_.broadcast(square[w], source); });
    return its.select(row_ / q_.depth());
  });
}

Pointer Corner::published(int square, int v) const {
  return published_.value() + team_.lane() + (square * q_.values() + v) * q_.lanes();
}

void Corner::publish() const {
  if (!published_) return;
  for (int v = 0; v < q_.values(); ++v) {
    published(0, v).store(inverse_[v]);
    if (task_.dtype == DType::f64) published(1, v).store(factor_[v]);
  }
  k_.when(equal(team_.lane(), 0), [&] { published_sound_.value().store(sound_); });
}

void Corner::receive() {
  if (!published_) return;
  for (int v = 0; v < q_.values(); ++v) {
    inverse_[v] = published(0, v).load();
    if (task_.dtype == DType::f64) factor_[v] = published(1, v).load();
  }
  sound_ = published_sound_.value().load();
}

Tile Corner::solve(const Tile& stack, const Value& first) const {
  const int values = q_.values();
  const auto add = [&](const FieldArray& sums, const FieldArray& x, const auto& y) {
    for (int v = 0; v < values; ++v) {
      const Value is_sound = first + q_.column(team_.lane(), v) < sound_;
      const Tile masked =
          tiles::map(q_.stack(), [&](auto n) { return select(is_sound, x[n * values + v], 0); });
      q_.add_product(k_, sums, masked, y(v));
    }
  };
  const auto inverse = [&](int v) { return inverse_[v].get(); };

  const FieldArray residual(q_.stack() * values, [&](int i) { return stack[i]; });
  const FieldArray x(residual.size(), k_.constant(Scalar::f64, 0));
  add(x, residual, inverse);
  if (task_.dtype == DType::f64) {
    add(residual, x, [&](int v) { return -factor_[v].get(); });
    add(x, residual, inverse);
  }
  return tiles::map(stack.size(), [&](auto i) { return x[i].get(); });
}

}  // namespace kiln::cholesky
