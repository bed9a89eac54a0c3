#include "support/guarded_reduction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace kiln::test {
namespace {

constexpr std::int64_t guard_elements = 64;
constexpr double poison_value = -12345.5;

long double term_of(Reduction op, long double x, long double y) {
  const auto [atol, rtol] = GuardedReduction::tolerances;
  switch (op) {
    case Reduction::max_abs:
      return std::abs(x);
    case Reduction::sum_squares:
      return x * x;
    case Reduction::dot:
      return x * y;
    case Reduction::error_norm:
      return x * x / (atol + rtol * std::abs(y)) / (atol + rtol * std::abs(y));
    default:
      return x;
  }
}

Matrix results_in(const Matrix& storage, std::int64_t count, std::int64_t stride) {
  const Buffer inside =
      storage.slice_columns(guard_elements, storage.columns() - guard_elements).buffer();
  return stride == 1 ? Matrix(inside, storage.dtype(), 1, count, count)
                     : Matrix(inside, storage.dtype(), count, 1, stride);
}

}  // namespace

GuardedReduction::Element GuardedReduction::whole_numbers(std::int64_t columns) {
  return [columns](int input, std::int64_t row, std::int64_t column) {
    const std::uint64_t hash =
        (row * 1'000'003 + column * 2 + input + 1) * 0x9E3779B97F4A7C15 >> 40;
    const bool stands_out = column == columns - 1 - row * 37 % columns;
    const auto size = static_cast<double>(stands_out ? 8 + row % 11 : 1 + hash % 7);
    return (row % 3 == 2 ? hash & 1024 : row % 3) == 0 ? -size : size;
  };
}

GuardedReduction::GuardedReduction(const Device& device, const Reduce& reduce, std::int64_t rows,
                                   const Placement& placement, const Element& element)
    : reduce_(reduce),
      stream_(device.create_stream()),
      placement_(placement),
      stride_(placement.ld % 2 == 1 ? 3 : 1),
      result_storage_(device.allocate(reduce.result_dtype(), 1,
                                      (reduce.all ? 1 : rows) * stride_ + 2 * guard_elements)),
      result_(results_in(result_storage_, reduce.all ? 1 : rows, stride_)) {
  const auto [columns, ld, shift] = placement;
  const Element value = element ? element : whole_numbers(columns);
  const std::int64_t first = guard_elements + shift;
  for (int input = 0; input < input_count(reduce.op); ++input) {
    std::vector<double> image(first + rows * ld + guard_elements, NAN);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t j = 0; j < columns; ++j) image[first + row * ld + j] = value(input, row, j);
    }
    const Matrix storage = device.allocate(reduce.dtype, 1, std::ssize(image));
    write(stream_, storage, image);
    inputs_.emplace_back(storage.slice_columns(first, rows * ld).buffer(), reduce.dtype, rows,
                         columns, ld);
  }
  if (reduce.all) expected_.push_back(expect(value, 0, rows));
  for (std::int64_t row = 0; row < rows && !reduce.all; ++row)
    expected_.push_back(expect(value, row, 1));
}

GuardedReduction::Expected GuardedReduction::expect(const Element& element, std::int64_t first_row,
                                                    std::int64_t rows) const {
  const Reduction op = reduce_.op;
  const bool is_sum = op != Reduction::min && op != Reduction::max && op != Reduction::max_abs;
  long double value = 0;
  long double magnitude = 0;
  std::int64_t terms = 0;
  bool whole = true;
  for (std::int64_t row = first_row; row < first_row + rows; ++row) {
    for (std::int64_t j = 0; j < placement_.n; ++j, ++terms) {
      const long double t =
          term_of(op, element(0, row, j), input_count(op) > 1 ? element(1, row, j) : 0);
      if (is_sum) {
        value += t;
      } else if (terms == 0 || std::isnan(t) || (op == Reduction::min ? t < value : t > value)) {
        value = t;
      }
      magnitude += std::abs(t);
      whole = whole && t == std::trunc(t);
    }
  }
  const long double eps = reduce_.dtype == DType::f64 ? std::numeric_limits<double>::epsilon()
                                                      : std::numeric_limits<float>::epsilon();
  const bool exact = !is_sum || !std::isfinite(value) ||
                     (whole && magnitude * eps <= 1 && op != Reduction::error_norm);
  return {value, exact ? 0 : (std::min<std::int64_t>(terms, 100) + 10) * eps * magnitude};
}

Launch GuardedReduction::bind(const ReducePlan& plan) const {
  if (reduce_.op != Reduction::error_norm) return plan.bind(inputs_, result_);
  return plan.bind(inputs_[0], inputs_[1], result_, tolerances);
}

void GuardedReduction::poison() const {
  write(stream_, result_storage_, std::vector(result_storage_.columns(), poison_value));
}

testing::AssertionResult GuardedReduction::holds_result() const {
  std::vector<double> image = read(stream_, result_storage_);
  for (std::int64_t i = 0; i < std::ssize(expected_); ++i) {
    const double got = std::exchange(image[guard_elements + i * stride_], poison_value);
    const auto [value, bound] = expected_[i];
    if (std::isnan(value) ? std::isnan(got) : got == value || std::abs(got - value) <= bound)
      continue;
    return testing::AssertionFailure()
           << "result " << i << " is " << got << ", not " << value << " within " << bound;
  }
  if (std::ranges::count(image, poison_value) == std::ssize(image))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "a sentinel was overwritten";
}

testing::AssertionResult GuardedReduction::check(const ReducePlan& plan) const {
  poison();
  stream_.launch(bind(plan));
  return holds_result() << " (" << plan.explain().variant << ": " << name_of(reduce_.op)
                        << (reduce_.all ? " of all " : " of ") << inputs_[0].rows() << " x "
                        << placement_.n << " " << name_of(reduce_.dtype) << ", ld " << placement_.ld
                        << ", shift " << placement_.shift << ")";
}

}  // namespace kiln::test
