#include "plans/matmul_scratch.hpp"

#include <algorithm>
#include <limits>

#include "numeric.hpp"
#include "tuning/random_data.hpp"
#include "tuning/timer.hpp"

namespace kiln {
namespace {

std::int64_t leading_dimension(std::int64_t columns, std::int64_t element_bytes,
                               std::int64_t alignment) {
  std::int64_t units = ceil_div(columns * element_bytes, alignment);
  if (alignment < 128) units |= 1;
  return units * alignment / element_bytes;
}

}  // namespace

MatmulScratch::MatmulScratch(const Device& device, const matmul::Product& product,
                             std::int64_t columns, std::int64_t alignment)
    : stream_(device.create_stream()) {
  const std::int64_t ld = leading_dimension(columns, product.element_bytes(), alignment);
  const std::int64_t set_rows = product.columns() + product.rows();
  const std::int64_t sets = cold_sets(device, set_rows * ld * product.element_bytes());

  const Matrix storage = device.allocate(product.dtype, 1, sets * set_rows * ld);
  fill_random(stream_, storage);

  const Matrix all(storage.buffer(), product.dtype, sets * set_rows, columns, ld);
  for (std::int64_t row = 0; row < all.rows(); row += product.rows()) {
    std::vector<Matrix>& set = sets_.emplace_back();
    for (const int rows : product.term_columns)
      set.push_back(all.slice_rows(std::exchange(row, row + rows), rows));
    set.push_back(all.slice_rows(row, product.rows()));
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
  for (const std::int64_t third : {0, 1, 2, 3}) {
    const std::int64_t first = (columns - width) * third / 3;
    std::vector<double> old_c = values(product.columns(), product.rows(), first);
    if (product.beta == 0) std::ranges::fill(old_c, std::numeric_limits<double>::quiet_NaN());
    matmul::Reference reference(product, values(0, product.columns(), first), old_c);
    windows_.push_back(
        {sets_[0].back().slice_columns(first, width), std::move(old_c), std::move(reference)});
  }
}

double MatmulScratch::check(const Launch& launch) {
  for (const Window& window : windows_) upload_as_doubles(stream_, window.c, window.initial);
  stream_.launch(launch);
  double worst = 0;
  for (const Window& window : windows_) {
    worst = std::max(worst, window.reference.worst_error(download_as_doubles(stream_, window.c)));
  }
  return worst;
}

}  // namespace kiln
