#include "ops/element/compiler/line_products.hpp"

#include "ops/element/structure/block.hpp"

namespace kiln::element::compiler {
namespace {

bool is_dense(const Constant& matrix) {
  return 4LL * matrix.nonzeros() >= 3LL * matrix.rows() * matrix.columns;
}

/// With fewer rows or columns, the extra sums cost more than mirroring saves.
bool gains_by_mirroring(const Constant& matrix) {
  return std::min(matrix.rows(), matrix.columns) >= 4 && is_dense(matrix);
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

/// A seat's row of a matrix, and the line that it multiplies.
struct RowTask {
  Value row;
  Pointer line;
  std::int64_t stride;
};

/// The seats' sums go on side by side, which hides the latency of each.
void add_dense_rows(Frame& frame, const Constant& matrix, std::span<const RowTask> tasks,
                    codegen::FieldArray& sums) {
  std::vector<double> by_columns(static_cast<std::size_t>(matrix.rows()) * matrix.columns);
  for (int row = 0; row < matrix.rows(); ++row) {
    structure::for_row(matrix, row, [&](int column, double value) {
      by_columns[column * matrix.rows() + row] = value;
    });
  }
  const Pointer weights = frame.tables.reals(by_columns, frame.real);
  frame.k.repeat(0, matrix.columns, 1, [&](const Value& column) {
    for (std::size_t seat = 0; seat < tasks.size(); ++seat) {
      const auto& [row, line, stride] = tasks[seat];
      const Value x = line.advanced(column, stride).load(frame.lanes());
      const Value weight = (weights.advanced(column, matrix.rows()) + row).load(1, Cache::constant);
      sums[seat] = fma(x, weight, sums[seat]);
    }
  });
}

void add_sparse_row(Frame& frame, const Constant& matrix, const RowTask& task, Variable& sum) {
  const Pointer start = frame.tables.integers(matrix.row_starts) + task.row;
  const Pointer columns = frame.tables.integers(matrix.entry_columns);
  const Pointer weights = frame.tables.reals(matrix.entry_values, frame.real);
  const Value first = start.load(1, Cache::constant);
  const Value end = (start + 1).load(1, Cache::constant);
  frame.k.repeat(first, end, 1, [&](const Value& entry) {
    const Value column = (columns + entry).load(1, Cache::constant);
    const Value x = task.line.advanced(column, task.stride).load(frame.lanes());
    sum = fma(x, (weights + entry).load(1, Cache::constant), sum);
  });
}

}  // namespace

Value row_in_code(Builder& k, Scalar real, const Constant& matrix, int row, bool may_mirror,
                  const std::function<Value(int)>& line) {
  const int parity = may_mirror && gains_by_mirroring(matrix) ? structure::parity_of(matrix) : 0;
  if (parity != 0) return mirrored_row(k, real, matrix, row, parity, line);
  return tiles::contract(std::nullopt, matrix.columns_in(row), matrix.values_in(row), line)
      .value_or(k.constant(real, 0));
}

tiles::Tile rows_from_table(Frame& frame, const Places& places, int field) {
  const Storage& storage = frame.blueprint.storage;
  const auto [matrix, outer, inner, operand] = frame.blueprint.steps.pass(field);
  const int seats = places.seating().size();
  std::vector<RowTask> tasks;
  for (int seat = 0; seat < seats; ++seat) {
    const Value& point = places.seating()[seat].line;
    const Value first =
        point / inner / matrix.rows() % outer * (matrix.columns * inner) + point % inner;
    tasks.push_back({point / inner % matrix.rows(),
                     places.arena_of(seat).advanced(first, storage.point_stride) +
                         storage.offset_of(frame.blueprint.steps, operand, 0),
                     std::int64_t{inner} * storage.point_stride});
  }

  codegen::FieldArray sums(seats, frame.k.constant(frame.real, 0, frame.lanes()));
  if (is_dense(matrix)) {
    add_dense_rows(frame, matrix, tasks, sums);
  } else {
    for (int seat = 0; seat < seats; ++seat) add_sparse_row(frame, matrix, tasks[seat], sums[seat]);
  }
  return tiles::map(seats, [&](std::size_t seat) { return sums[seat].get(); });
}

}  // namespace kiln::element::compiler
