#include "support/guarded_product.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "half.hpp"

namespace kiln::test {
namespace {

constexpr double poison = std::numeric_limits<double>::quiet_NaN();
constexpr double sentinel = -12345;
constexpr std::int64_t guard = 1024;  // Elements on each side of a matrix.

double rounded(double value, DType dtype) {
  return dtype == DType::f32 ? static_cast<float>(value) : value;
}

std::vector<double> random_values(std::int64_t count, DType dtype, std::mt19937& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> values(count);
  for (double& value : values) value = rounded(uniform(random), dtype);
  return values;
}

}  // namespace

void write(const Stream& stream, const Matrix& to, const std::vector<double>& values) {
  if (to.dtype() == DType::f64) return stream.upload<double>(to, values);
  const auto narrowed = [&](auto narrow) {
    std::vector<decltype(narrow(0))> result(values.size());
    std::ranges::transform(values, result.begin(), narrow);
    return result;
  };
  if (to.dtype() == DType::f16) return stream.upload<Float16>(to, narrowed(to_float16));
  if (to.dtype() == DType::bf16) return stream.upload<BFloat16>(to, narrowed(to_bfloat16));
  stream.upload<float>(to, std::vector<float>(values.begin(), values.end()));
}

std::vector<double> read(const Stream& stream, const Matrix& from) {
  if (from.dtype() == DType::f64) return stream.download<double>(from);
  const std::vector<float> values = stream.download<float>(from);
  return {values.begin(), values.end()};
}

GuardedProduct::GuardedProduct(const Device& device, const Matmul& matmul, const Placement& c,
                               std::span<const Placement> b)
    : device_(device),
      stream_(device.create_stream()),
      dtype_(matmul.dtype),
      placement_(c),
      period_(std::min<std::int64_t>(c.n, 251)),
      c_storage_(allocate_storage(matmul.a[0].rows(), c, sentinel)),
      c_(view(c_storage_, matmul.a[0].rows(), c)),
      expected_(c_.rows() * period_),
      bounds_(expected_.size()) {
  std::mt19937 random(7);
  std::vector<int> nonzeros(c_.rows());
  for (const Operator& a : matmul.a) {
    const std::vector<double> values = random_values(a.columns() * period_, dtype_, random);
    std::vector<double> used(values.size(), poison);
    for (const auto& [row, column, value] : a.entries()) {
      ++nonzeros[row];
      for (std::int64_t j = 0; j < period_; ++j) {
        used[column * period_ + j] = values[column * period_ + j];
        const long double term =
            static_cast<long double>(matmul.alpha) * value * used[column * period_ + j];
        expected_[row * period_ + j] += term;
        bounds_[row * period_ + j] += std::abs(term);
      }
    }
    const Placement& placement = b.empty() ? c : b[b_.size()];
    const Matrix storage = allocate_storage(a.columns(), placement, poison);
    repeat_across(b_.emplace_back(view(storage, a.columns(), placement)), used);
  }

  const bool f32 = dtype_ == DType::f32;
  const double epsilon =
      f32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  const double tiny = f32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  old_c_ = random_values(std::ssize(expected_), dtype_, random);
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    const long double old = static_cast<long double>(matmul.beta) * old_c_[i];
    expected_[i] += old;
    bounds_[i] = (nonzeros[i / period_] + 3) * (epsilon * (bounds_[i] + std::abs(old)) + tiny);
  }
  if (matmul.beta == 0) std::ranges::fill(old_c_, poison);
}

Matrix GuardedProduct::allocate_storage(std::int64_t rows, const Placement& placement,
                                        double filler) const {
  Matrix storage = device_.allocate(dtype_, 1, 2 * guard + placement.shift + rows * placement.ld);
  repeat_across(storage, std::vector(guard, filler));
  return storage;
}

Matrix GuardedProduct::view(const Matrix& storage, std::int64_t rows,
                            const Placement& placement) const {
  const Matrix inside = storage.slice_columns(guard + placement.shift, rows * placement.ld);
  return {inside.buffer(), dtype_, rows, placement.n, placement.ld};
}

void GuardedProduct::repeat_across(const Matrix& matrix, const std::vector<double>& period) const {
  std::int64_t filled = std::ssize(period) / matrix.rows();
  write(stream_, matrix.slice_columns(0, filled), period);
  for (; filled < matrix.columns(); filled *= 2) {
    const std::int64_t count = std::min(filled, matrix.columns() - filled);
    stream_.copy(matrix.slice_columns(filled, count), matrix.slice_columns(0, count));
  }
}

void GuardedProduct::reset_c() const { repeat_across(c_, old_c_); }

template <class T>
testing::AssertionResult GuardedProduct::compare() const {
  const auto [n, ld, shift] = placement_;
  const auto intact = [](std::span<const T> values) {
    return std::ranges::all_of(values, [](T value) { return value == sentinel; });
  };
  if (!intact(stream_.download<T>(c_storage_.slice_columns(0, guard + shift))) ||
      !intact(stream_.download<T>(c_storage_.slice_columns(c_storage_.columns() - guard, guard)))) {
    return testing::AssertionFailure() << "it wrote outside C";
  }

  const std::int64_t rows_at_once = std::max<std::int64_t>((1 << 19) / ld, 1);
  std::vector<T> rows;
  for (std::int64_t row = 0; row < c_.rows(); ++row) {
    if (row % rows_at_once == 0) {
      const std::int64_t count = std::min(rows_at_once, c_.rows() - row);
      rows = stream_.download<T>(c_storage_.slice_columns(guard + shift + row * ld, count * ld));
    }
    const auto values = std::span<const T>(rows).subspan(row % rows_at_once * ld, ld);
    if (!intact(values.subspan(n)))
      return testing::AssertionFailure() << "it wrote the padding of row " << row;

    for (std::int64_t first = 0; first < n; first += period_) {
      const std::int64_t count = std::min(period_, n - first);
      if (first > 0 && std::memcmp(&values[first], values.data(), count * sizeof(T)) == 0) continue;
      for (std::int64_t j = 0; j < count; ++j) {
        const std::size_t at = row * period_ + j;
        if (std::abs(values[first + j] - expected_[at]) <= bounds_[at]) continue;
        return testing::AssertionFailure()
               << "C[" << row << "][" << first + j << "] is " << values[first + j] << ", not "
               << static_cast<double>(expected_[at]);
      }
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult GuardedProduct::holds_result() const {
  return dtype_ == DType::f64 ? compare<double>() : compare<float>();
}

testing::AssertionResult GuardedProduct::check(const MatmulPlan& plan) const {
  reset_c();
  const Launch launch = plan.bind(b_, c_);
  stream_.launch(launch);
  return holds_result() << " (" << plan.explain().variant << ", " << name_of(dtype_)
                        << ", n = " << placement_.n << ", ld = " << placement_.ld
                        << ", shift = " << placement_.shift << ")";
}

}  // namespace kiln::test
