#include "ops/element/compiler/line_products.hpp"

#include "ops/element/structure/block.hpp"

namespace kiln::element::compiler {
namespace {

/// With fewer rows or columns, or fewer entries, the extra sums cost more than mirroring saves.
bool gains_by_mirroring(const Constant& matrix) {
  return std::min(matrix.rows(), matrix.columns) >= 4 &&
         4 * matrix.nonzeros() >= 3 * matrix.rows() * matrix.columns;
}

/// A row and its mirror image share the products with the line's even and odd parts, which value
/// numbering then computes once.
Value mirrored_row(Builder& k, Scalar real, const Constant& matrix, int row, int parity,
                   const std::function<Value(int)>& line) {
  const int upper = std::min(row, matrix.rows() - 1 - row);
  std::optional<Value> even;
  std::optional<Value> odd;
  const auto add = [](std::optional<Value>& sum, double weight, const Value& x) {
    if (weight != 0) sum = tiles::contract(sum, weight, x);
  };
  for (int left = 0, right = matrix.columns - 1; left <= right; ++left, --right) {
    const double a = matrix.at(upper, left);
    const double b = matrix.at(upper, right);
    const Value x = line(left);
    const Value y = line(right);
    add(even, a / 2 + b / 2, left == right ? x : x + y);
    add(odd, a / 2 - b / 2, x - y);
  }
  if (row != upper && parity < 0 && even) even = -*even;
  if (row != upper && parity > 0 && odd) odd = -*odd;
  if (even && odd) return *even + *odd;
  return even.value_or(odd.value_or(k.constant(real, 0)));
}

}  // namespace

Value row_in_code(Builder& k, Scalar real, const Constant& matrix, int row, bool may_mirror,
                  const std::function<Value(int)>& line) {
  const int parity = may_mirror && gains_by_mirroring(matrix) ? structure::parity_of(matrix) : 0;
  if (parity != 0) return mirrored_row(k, real, matrix, row, parity, line);
  const int first = matrix.row_starts[row];
  const int count = matrix.row_starts[row + 1] - first;
  return tiles::contract(std::nullopt, std::span(matrix.entry_columns).subspan(first, count),
                         std::span(matrix.entry_values).subspan(first, count), line)
      .value_or(k.constant(real, 0));
}

Value row_from_table(Frame& frame, const Places& places, int field, int seat) {
  const Blueprint& plan = frame.plan;
  const auto [matrix, outer, inner, operand] = plan.steps.pass(field);
  const Value& point = places.seating()[seat].line;
  const Value first_of_line =
      point / inner / matrix.rows() * (matrix.columns * inner) + point % inner;
  const std::int64_t stride = plan.storage.point_stride;
  const Pointer line = places.arena_of(seat).advanced(first_of_line, stride) +
                       plan.storage.offset_of(plan.steps, operand, 0);
  const Pointer start = frame.tables.integers(matrix.row_starts) + point / inner % matrix.rows();
  const Pointer columns = frame.tables.integers(matrix.entry_columns);
  const Pointer weights = frame.tables.reals(matrix.entry_values, frame.real);

  const Variable sum = frame.k.variable("sum", frame.k.constant(frame.real, 0));
  const Value first = start.load(1, Cache::constant);
  const Value end = (start + 1).load(1, Cache::constant);
  const int column_stride = inner;
  frame.k.repeat(first, end, 1, [&](const Value& entry) {
    const Value column = (columns + entry).load(1, Cache::constant);
    const Value x = line.advanced(column, column_stride * stride).load();
    sum.set(fma(x, (weights + entry).load(1, Cache::constant), sum));
  });
  return sum;
}

}  // namespace kiln::element::compiler
