#include "ops/cholesky/solver.hpp"

#include "numeric.hpp"

namespace kiln::cholesky {
namespace {

Value rows_to_solve(const Workbench& bench, const Value& column) {
  const Value exists = (column < bench.task().right_hand_sides) & bench.frame().exists();
  return select(exists, bench.frame().order(), 0);
}

}  // namespace

Solver::Solver(const Workbench& bench, const Value& first_column)
    : bench_(bench),
      k_(bench.builder()),
      t_(bench.tiling()),
      group_(bench.lane() / t_.columns),
      column_(bench.lane() % t_.columns + first_column),
      rows_(rows_to_solve(bench, column_)),
      inverses_(bench.spare()),
      unknowns_(inverses_ + t_.width + bench.lane() % t_.columns) {}

std::vector<Value> Solver::load(const Value& first_row, int count) const {
  const View& b = bench_.frame().b();
  Pointer address = b.row(first_row) + column_;
  const Value rows_left = (rows_ - first_row).to(Scalar::i32);
  std::vector<Value> values;
  for (int i = 0; i < count; ++i) {
    values.push_back(tiles::load(k_, {address, rows_left > i * groups()}));
    address = address.advanced(b.ld, groups());
  }
  return values;
}

void Solver::put(const Value& first_row, std::span<const Value> values) const {
  const Pointer first = unknown(first_row);
  for (int i = 0; i < std::ssize(values); ++i) {
    k_.when(first_row < t_.order - i * groups(), [&] { (first + i * t_.lanes).store(values[i]); });
  }
}

void Solver::in_chunks(const std::function<void(const Value&, int)>& visit) const {
  const int count = std::min(ceil_div(t_.order, groups()), 16);
  k_.repeat(group_, t_.order, count * groups(), [&](const Value& row) { visit(row, count); });
}

std::vector<Value> Solver::load() const { return load(group_, ceil_div(t_.order, groups())); }
void Solver::put(std::span<const Value> share) const { put(group_, share); }

void Solver::fetch() const {
  in_chunks([&](const Value& row, int count) { put(row, load(row, count)); });
}

void Solver::store() const {
  const View& x = bench_.frame().x();
  in_chunks([&](const Value& row, int count) {
    const Pointer first = unknown(row);
    const Value rows_left = (rows_ - row).to(Scalar::i32);
    Pointer address = x.row(row) + column_;
    for (int i = 0; i < count; ++i) {
      k_.when(rows_left > i * groups(), [&] { address.store((first + i * t_.lanes).load()); });
      address = address.advanced(x.ld, groups());
    }
  });
}

void Solver::invert_diagonal(const Value& corner) const {
  k_.repeat(bench_.lane(), min(t_.order - corner, t_.width), t_.lanes, [&](const Value& j) {
    const Value inverse = 1 / (bench_.row(corner + j) + j).load();
    (inverses_ + j).store(inverse);
  });
}

void Solver::for_entries(Triangle triangle, const Value& row, const Value& offset, int first,
                         int end, const Visit& visit) const {
  if (triangle == Triangle::lower || !t_.one_panel())
    return for_elements(bench_.row(row) + offset, t_.vector, first, end, visit);
  // A lone panel stays as it is, and is read down its columns.
  const Pointer column = bench_.row(offset) + row;
  for (int j = first; j < end; ++j) visit(j, (column + j * t_.pitch()).load());
}

void Solver::solve_block(Triangle triangle, const Value& row, const Value& offset) const {
  const int size = std::min(t_.depth, t_.order);
  const Pointer first = unknown(row);
  codegen::FieldArray x(size, [&](int j) { return (first + j * t_.columns).load(); });
  const Pointer inverses = inverses_ + offset;
  const bool lower = triangle == Triangle::lower;
  for (int step = 0; step < size; ++step) {
    const int j = lower ? step : size - 1 - step;
    for_entries(triangle, row + j, offset, lower ? 0 : j + 1, lower ? j : size,
                [&](int c, const Value& entry) {
                  const Value known = x[c];
                  x[j] = fma(-entry, known, x[j]);
                });
    x[j] *= (inverses + j).load();
    // What lies past the last row must not spread.
    if (j > (t_.order - 1) % t_.depth) {
      const Value is_real = row < t_.order - j;
      x[j] = select(is_real, x[j], 0);
    }
  }
  for (int j = 0; j < size; ++j) (first + j * t_.columns).store(x[j]);
}

void Solver::update_others(Triangle triangle, const Value& row, const Value& offset) const {
  const Pointer first = unknown(row);
  const codegen::FieldArray x(t_.depth, [&](int j) { return -(first + j * t_.columns).load(); });
  const bool lower = triangle == Triangle::lower;
  k_.repeat(lower ? row + t_.depth + group_ : group_, lower ? Value(t_.order) : row, groups(),
            [&](const Value& other) {
              const Pointer address = unknown(other);
              codegen::FieldArray sums(2, bench_.zero());
              sums[0] = address.load();
              for_entries(triangle, other, offset, 0, t_.depth, [&](int j, const Value& entry) {
                const Value known = x[j];
                sums[j % 2] = fma(entry, known, sums[j % 2]);
              });
              sums[0] += sums[1];
              address.store(sums[0]);
            });
}

void Solver::substitute(Triangle triangle, const Value& corner) const {
  invert_diagonal(corner);
  bench_.sync();
  const auto step = [&](const Value& offset) {
    const Value row = corner + offset;
    k_.when(equal(group_, 0), [&] { solve_block(triangle, row, offset); });
    bench_.sync();
    if (t_.order <= t_.depth) return;
    update_others(triangle, row, offset);
    bench_.sync();
  };
  if (t_.depth >= std::min(t_.width, t_.order)) return step(k_.constant(Scalar::u32, 0));

  const Value last = (min(t_.order - corner, t_.width) - 1) / t_.depth * t_.depth;
  k_.repeat(0, last + 1, t_.depth,
            [&](const Value& done) { step(triangle == Triangle::lower ? done : last - done); });
}

void Solver::solve(Triangle triangle) const {
  if (t_.one_panel()) return substitute(triangle, k_.constant(Scalar::u32, 0));
  k_.repeat(0, t_.order, t_.width, [&](const Value& done) {
    const bool lower = triangle == Triangle::lower;
    const Value corner = lower ? done : t_.padded_order() - t_.width - done;
    lower ? bench_.fetch(bench_.frame().l(), {corner, corner}) : bench_.fetch_transposed(corner);
    substitute(triangle, corner);
  });
}

}  // namespace kiln::cholesky
