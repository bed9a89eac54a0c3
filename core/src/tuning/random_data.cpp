#include "tuning/random_data.hpp"

#include <algorithm>
#include <random>

#include "half.hpp"

namespace kiln {
namespace {

const std::vector<double>& pattern() {
  static const std::vector<double> values = [] {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::vector<double> drawn(random_period);
    for (double& value : drawn) value = uniform(random);
    return drawn;
  }();
  return values;
}

template <class T>
std::vector<T> narrowed(std::span<const double> values, T (*narrow)(double)) {
  std::vector<T> result(values.size());
  std::ranges::transform(values, result.begin(), narrow);
  return result;
}

}  // namespace

void fill_repeating(const Stream& stream, const Matrix& row, std::span<const double> period) {
  std::int64_t filled = std::min(row.columns(), std::ssize(period));
  upload_as_doubles(stream, row.slice_columns(0, filled), period.first(filled));
  for (; filled < row.columns(); filled *= 2) {
    const std::int64_t count = std::min(filled, row.columns() - filled);
    stream.copy(row.slice_columns(filled, count), row.slice_columns(0, count));
  }
  stream.synchronize();
}

void fill_random(const Stream& stream, const Matrix& row) {
  fill_repeating(stream, row, pattern());
}

double random_value(DType dtype, std::int64_t index) {
  return rounded_to(dtype, pattern()[index % random_period]);
}

void upload_as_doubles(const Stream& stream, const Matrix& to, std::span<const double> values) {
  if (to.dtype() == DType::f64) return stream.upload(to, values);
  if (to.dtype() == DType::f16) return stream.upload<Float16>(to, narrowed(values, to_float16));
  if (to.dtype() == DType::bf16) return stream.upload<BFloat16>(to, narrowed(values, to_bfloat16));
  stream.upload<float>(to, std::vector<float>(values.begin(), values.end()));
}

std::vector<double> download_as_doubles(const Stream& stream, const Matrix& from) {
  if (from.dtype() == DType::f64) return stream.download<double>(from);
  const std::vector<float> values = stream.download<float>(from);
  return {values.begin(), values.end()};
}

}  // namespace kiln
