#include "tuning/scratch.hpp"

#include <algorithm>
#include <random>

#include "half.hpp"
#include "numeric.hpp"

namespace kiln {
namespace {

template <class T>
std::vector<T> narrowed(std::span<const double> values, T (*narrow)(double)) {
  std::vector<T> result(values.size());
  std::ranges::transform(values, result.begin(), narrow);
  return result;
}

}  // namespace

double Scratch::check(const Launch& launch) const {
  for (const Probe& probe : probes) {
    for (const auto& [place, before] : probe.windows) {
      if (!before.empty()) upload_as_doubles(stream, place, before);
    }
  }
  stream.launch(launch);
  double worst = 0;
  for (const Probe& probe : probes) {
    std::vector<std::vector<double>> found;
    found.reserve(probe.windows.size());
    for (const Window& window : probe.windows)
      found.push_back(download_as_doubles(stream, window.place));
    worst = std::max(worst, probe.error(found));
  }
  return worst;
}

std::vector<std::int64_t> window_starts(std::int64_t count, std::int64_t width) {
  const std::int64_t last = count - width;
  std::vector<std::int64_t> starts{0, last / 3, last * 2 / 3, last};
  starts.erase(std::ranges::unique(starts).begin(), starts.end());
  return starts;
}

std::int64_t row_stride(std::int64_t columns, DType dtype, std::int64_t alignment,
                        std::int64_t most) {
  const std::int64_t unit = alignment / static_cast<std::int64_t>(size_of(dtype));
  return (ceil_div(columns, unit) | (alignment < most ? 1 : 0)) * unit;
}

std::span<const double> random_pattern() {
  static const std::vector<double> values = [] {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::vector<double> drawn(random_period);
    for (double& value : drawn) value = uniform(random);
    return drawn;
  }();
  return values;
}

double random_value(DType dtype, std::int64_t index) {
  return rounded_to(dtype, random_pattern()[index % random_period]);
}

Matrix repeating(const Device& device, const Stream& stream, DType dtype, std::int64_t size,
                 std::span<const double> pattern) {
  Matrix row = device.allocate(dtype, 1, size);
  std::int64_t filled = std::min(size, std::ssize(pattern));
  upload_as_doubles(stream, row.slice_columns(0, filled), pattern.first(filled));
  for (; filled < size; filled *= 2) {
    const std::int64_t count = std::min(filled, size - filled);
    stream.copy(row.slice_columns(filled, count), row.slice_columns(0, count));
  }
  stream.synchronize();
  return row;
}

void upload_as_doubles(const Stream& stream, const Matrix& to, std::span<const double> values) {
  if (to.dtype() == DType::f64) return stream.upload(to, values);
  if (to.dtype() == DType::f16) return stream.upload<Float16>(to, narrowed(values, to_float16));
  if (to.dtype() == DType::bf16) return stream.upload<BFloat16>(to, narrowed(values, to_bfloat16));
  if (to.dtype() == DType::i32)
    return stream.upload<std::int32_t>(to, std::vector<std::int32_t>(values.begin(), values.end()));
  stream.upload<float>(to, std::vector<float>(values.begin(), values.end()));
}

std::vector<double> download_as_doubles(const Stream& stream, const Matrix& from) {
  if (from.dtype() == DType::f64) return stream.download<double>(from);
  const auto widened = [](const auto& values) {
    return std::vector<double>(values.begin(), values.end());
  };
  return from.dtype() == DType::i32 ? widened(stream.download<std::int32_t>(from))
                                    : widened(stream.download<float>(from));
}

}  // namespace kiln
