#include "ops/matmul/scratch.hpp"

#include <algorithm>
#include <limits>

#include "ops/matmul/reference.hpp"
#include "tuning/timer.hpp"

namespace kiln::matmul {

namespace {

/// Where an operand of the first set lies among the scratch values. One with strides of its own
/// lies as a matrix does.
struct ScratchOperand {
  std::int64_t first;
  std::int64_t rows;
  std::int64_t row_stride;
  std::int64_t column_stride;

  std::int64_t place_of(std::int64_t row, std::int64_t column) const {
    return first + row * row_stride + column * column_stride;
  }

  View view(const Matrix& all, std::int64_t set_start, std::int64_t columns, int batch_axes) const {
    std::vector<std::int64_t> shape(batch_axes + 2, 1);
    std::vector<std::int64_t> strides(shape.size(), row_stride);
    shape.front() = columns;
    shape.back() = rows;
    strides.front() = column_stride;
    return {all.buffer(), all.dtype(), shape, strides, set_start + first};
  }

  /// Appends some columns' values, row by row.
  void read(std::vector<double>& values, DType dtype, std::int64_t column,
            std::int64_t width) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t j = 0; j < width; ++j)
        values.push_back(random_value(dtype, place_of(row, column + j)));
    }
  }

  /// The same columns on the device: as they are, or transposed if the operand is.
  Matrix window(const Matrix& all, std::int64_t column, std::int64_t width) const {
    const std::int64_t start = place_of(0, column);
    const Buffer rest = all.slice_columns(start, all.columns() - start).buffer();
    if (column_stride == 1) return {rest, all.dtype(), rows, width, std::max(row_stride, width)};
    return {rest, all.dtype(), width, rows, column_stride};
  }
};

std::vector<double> transposed(std::span<const double> values, std::size_t rows) {
  std::vector<double> result(values.size());
  const std::size_t columns = values.size() / rows;
  for (std::size_t i = 0; i < values.size(); ++i)
    result[i % columns * rows + i / columns] = values[i];
  return result;
}

}  // namespace

Scratch make_scratch(const Device& device, const Product& product, std::int64_t columns,
                     std::int64_t alignment) {
  Scratch scratch{device.create_stream(), columns,
                  static_cast<std::uint64_t>(columns * product.bytes_per_column())};
  scratch.scalars = {product.alpha, product.beta};
  scratch.scalars.resize(product.scalars);

  const std::int64_t ld = row_stride(columns, product.dtype, alignment, 128);
  std::vector<ScratchOperand> operands;
  std::int64_t set_size = 0;
  for (int term = 0; term <= product.terms(); ++term) {
    const bool is_c = term == product.terms();
    const std::int64_t rows = is_c ? product.rows() : product.term_columns[term];
    operands.push_back(is_transposed(is_c ? product.layout.c : product.layout.b)
                           ? ScratchOperand{set_size, rows, 1, rows}
                           : ScratchOperand{set_size, rows, ld, 1});
    set_size += rows * ld;
  }
  const std::int64_t sets = cold_sets(device, set_size * product.element_bytes());
  const Matrix all = repeating(device, scratch.stream, product.dtype, sets * set_size);
  for (std::int64_t set = 0; set < sets; ++set) {
    std::vector<View>& views = scratch.sets.emplace_back();
    for (const ScratchOperand& operand : operands)
      views.push_back(operand.view(all, set * set_size, columns, product.layout.batch_axes));
  }

  // Windows narrow as the operator grows, which bounds the host's work.
  const std::int64_t width =
      std::min<std::int64_t>(columns, std::clamp(2'000'000 / (product.nonzeros() + 1), 2, 256));
  const ScratchOperand& c = operands.back();
  const bool turns = c.column_stride > 1;
  for (const std::int64_t first : window_starts(columns, width)) {
    std::vector<double> b;
    std::vector<double> old_c;
    for (const ScratchOperand& operand : operands)
      operand.read(&operand == &c ? old_c : b, product.dtype, first, width);
    if (product.beta == 0) std::ranges::fill(old_c, std::numeric_limits<double>::quiet_NaN());
    scratch.probes.push_back(
        {{{c.window(all, first, width), transposed(old_c, turns ? c.rows : 1)}},
         [reference = Reference(product, b, old_c), rows = turns ? width : 1](auto found) {
           return reference.worst_error(transposed(found[0], rows));
         }});
  }
  return scratch;
}

}  // namespace kiln::matmul
