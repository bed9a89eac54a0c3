#include "tuning/random_data.hpp"

#include <algorithm>
#include <random>

namespace kiln {
namespace {

/// It repeats along the row. Its length is prime, so a row or a tile that is read from the wrong
/// place holds other values.
const std::vector<double>& pattern() {
  static const std::vector<double> values = [] {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::vector<double> drawn(65'521);
    for (double& value : drawn) value = uniform(random);
    return drawn;
  }();
  return values;
}

}  // namespace

void fill_random(const Stream& stream, const Matrix& row) {
  std::int64_t filled = std::min(row.columns(), std::ssize(pattern()));
  upload_as_doubles(stream, row.slice_columns(0, filled), std::span(pattern()).first(filled));
  for (; filled < row.columns(); filled *= 2) {
    const std::int64_t count = std::min(filled, row.columns() - filled);
    stream.copy(row.slice_columns(filled, count), row.slice_columns(0, count));
  }
  stream.synchronize();
}

double random_value(DType dtype, std::int64_t index) {
  const double value = pattern()[index % pattern().size()];
  return dtype == DType::f32 ? static_cast<float>(value) : value;
}

void upload_as_doubles(const Stream& stream, const Matrix& to, std::span<const double> values) {
  if (to.dtype() == DType::f64) return stream.upload(to, values);
  stream.upload<float>(to, std::vector<float>(values.begin(), values.end()));
}

std::vector<double> download_as_doubles(const Stream& stream, const Matrix& from) {
  if (from.dtype() == DType::f64) return stream.download<double>(from);
  const std::vector<float> values = stream.download<float>(from);
  return {values.begin(), values.end()};
}

}  // namespace kiln
