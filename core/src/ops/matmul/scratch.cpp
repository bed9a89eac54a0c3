#include "ops/matmul/scratch.hpp"

#include <algorithm>
#include <limits>

#include "ops/matmul/reference.hpp"
#include "tuning/timer.hpp"

namespace kiln::matmul {

Scratch make_scratch(const Device& device, const Product& product, std::int64_t columns,
                     std::int64_t alignment) {
  Scratch scratch{device.create_stream(), columns,
                  static_cast<std::uint64_t>(columns * product.bytes_per_column())};
  const std::int64_t ld = row_stride(columns, product.dtype, alignment, 128);
  const std::int64_t set_rows = product.columns() + product.rows();
  const std::int64_t sets = cold_sets(device, set_rows * ld * product.element_bytes());
  const Matrix all(repeating(device, scratch.stream, product.dtype, sets * set_rows * ld).buffer(),
                   product.dtype, sets * set_rows, columns, ld);
  for (std::int64_t row = 0; row < all.rows(); row += product.rows()) {
    std::vector<View>& set = scratch.sets.emplace_back();
    for (const int rows : product.term_columns)
      set.emplace_back(all.slice_rows(std::exchange(row, row + rows), rows));
    set.emplace_back(all.slice_rows(row, product.rows()));
  }

  // Windows narrow as the operator grows, which bounds the host's work.
  const std::int64_t width =
      std::min<std::int64_t>(columns, std::clamp(2'000'000 / (product.nonzeros() + 1), 2, 256));
  const auto values = [&](std::int64_t first_row, std::int64_t rows, std::int64_t first_column) {
    std::vector<double> window;
    for (std::int64_t row = first_row; row < first_row + rows; ++row) {
      for (std::int64_t j = 0; j < width; ++j)
        window.push_back(random_value(product.dtype, row * ld + first_column + j));
    }
    return window;
  };
  const Matrix c = all.slice_rows(product.columns(), product.rows());
  for (const std::int64_t first : window_starts(columns, width)) {
    std::vector<double> old_c = values(product.columns(), product.rows(), first);
    if (product.beta == 0) std::ranges::fill(old_c, std::numeric_limits<double>::quiet_NaN());
    Reference reference(product, values(0, product.columns(), first), old_c);
    scratch.probes.push_back({{{c.slice_columns(first, width), std::move(old_c)}},
                              [reference = std::move(reference)](auto found) {
                                return reference.worst_error(found[0]);
                              }});
  }
  return scratch;
}

}  // namespace kiln::matmul
