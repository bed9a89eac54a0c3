#include "plans/matmul_scratch.hpp"

#include <algorithm>
#include <limits>
#include <random>

#include "numeric.hpp"
#include "tuning/timer.hpp"

namespace kiln {
namespace {

/// Of prime length, so that a row or a tile read from the wrong place holds other values.
std::vector<double> make_pattern(DType dtype) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> pattern(65'521);
  for (double& value : pattern) {
    value = dtype == DType::f32 ? static_cast<float>(uniform(random)) : uniform(random);
  }
  return pattern;
}

void upload(const Stream& stream, const Matrix& to, std::span<const double> values) {
  if (to.dtype() == DType::f64) return stream.upload(to, values);
  stream.upload<float>(to, std::vector<float>(values.begin(), values.end()));
}

std::vector<double> download(const Stream& stream, const Matrix& from) {
  if (from.dtype() == DType::f64) return stream.download<double>(from);
  const std::vector<float> values = stream.download<float>(from);
  return {values.begin(), values.end()};
}

/// Repeats `pattern` along a matrix of one row, by doubling it on the device.
void fill(const Stream& stream, const Matrix& row, std::span<const double> pattern) {
  std::int64_t filled = std::min(row.columns(), std::ssize(pattern));
  upload(stream, row.slice_columns(0, filled), pattern.first(filled));
  for (; filled < row.columns(); filled *= 2) {
    const std::int64_t count = std::min(filled, row.columns() - filled);
    stream.copy(row.slice_columns(filled, count), row.slice_columns(0, count));
  }
  stream.synchronize();
}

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
  const auto cold_bytes = static_cast<std::int64_t>(
      std::min(4 * state_of(device)->cache_bytes, standard_bytes(device) / 2));
  constexpr std::int64_t max_sets = 128;
  const std::int64_t sets = std::clamp<std::int64_t>(
      ceil_div(cold_bytes, set_rows * ld * product.element_bytes()), 1, max_sets);

  const std::vector<double> pattern = make_pattern(product.dtype);
  const Matrix storage = device.allocate(product.dtype, 1, sets * set_rows * ld);
  fill(stream_, storage, pattern);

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
        window.push_back(pattern[(row * ld + first_column + j) % pattern.size()]);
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
  for (const Window& window : windows_) upload(stream_, window.c, window.initial);
  stream_.launch(launch);
  double worst = 0;
  for (const Window& window : windows_) {
    worst = std::max(worst, window.reference.worst_error(download(stream_, window.c)));
  }
  return worst;
}

}  // namespace kiln
