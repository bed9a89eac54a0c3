#include "plans/reduce_scratch.hpp"

#include <algorithm>
#include <cmath>

#include "half.hpp"
#include "numeric.hpp"
#include "plans/reduce_problem.hpp"
#include "plans/reduce_term.hpp"
#include "tuning/random_data.hpp"
#include "tuning/timer.hpp"

namespace kiln {
namespace {

constexpr Tolerances scratch_tolerances{.atol = 0.25, .rtol = 0.75};

std::int64_t row_stride(const Reduce& reduce, std::int64_t alignment) {
  const std::int64_t unit = alignment / static_cast<std::int64_t>(size_of(reduce.dtype));
  return (ceil_div(reduce.columns, unit) | (alignment < 16 ? 1 : 0)) * unit;
}

/// From 1/4 to 1, where most terms are defined.
double positive_value(DType dtype, std::int64_t index) {
  return rounded_to(dtype, 0.625 + 0.375 * random_value(DType::f64, index));
}

}  // namespace

ReduceScratch::ReduceScratch(const Device& device, const Reduce& reduce, std::int64_t alignment)
    : stream_(device.create_stream()), reduce_(reduce), ld_(row_stride(reduce, alignment)) {
  if (reduce.op == Reduction::error_norm)
    scalars_ = {scratch_tolerances.atol, scratch_tolerances.rtol};
  for (std::int64_t i = 0; i < random_period; ++i)
    pattern_.push_back((reduce.term ? positive_value : random_value)(reduce.dtype, i));

  const int inputs = input_count(reduce);
  const std::int64_t elements = inputs * reduce.rows * ld_;
  const std::int64_t sets =
      cold_sets(device, elements * static_cast<std::int64_t>(size_of(reduce.dtype)));
  const Matrix storage = device.allocate(reduce.dtype, 1, sets * elements);
  fill_repeating(stream_, storage, pattern_);
  if (reduce.term) {
    scalars_.assign(pattern_.rbegin(), pattern_.rbegin() + scalar_count(reduce));
    pattern_ = evaluate_term(device, *reduce.term, pattern_, reduce.rows * ld_, scalars_);
  }

  const Matrix x(storage.buffer(), reduce.dtype, sets * inputs * reduce.rows, reduce.columns, ld_);
  const std::int64_t count = reduce.all ? 1 : reduce.rows;
  const Matrix results = device.allocate(reduce.result_dtype(), sets, count);
  for (std::int64_t set = 0; set < sets; ++set) {
    std::vector<Matrix>& arrays = sets_.emplace_back();
    for (int input = 0; input < inputs; ++input)
      arrays.push_back(x.slice_rows((set * inputs + input) * reduce.rows, reduce.rows));
    arrays.push_back(results.slice_rows(set, 1));
  }

  // Windows narrow as rows grow, which bounds the host's work.
  const std::int64_t width =
      std::min(count, std::clamp<std::int64_t>(4 * random_period / reduce.columns, 2, 2048));
  for (std::int64_t third = 0; third <= (count > width ? 3 : 0); ++third) {
    const std::int64_t first = (count - width) * third / 3;
    Window& window = windows_.emplace_back(sets_[0].back().slice_columns(first, width));
    for (std::int64_t row = first; row < first + width; ++row)
      window.references.push_back(reference(row, reduce.all ? reduce.rows : 1));
  }
}

/// Counts how often each place in the pattern occurs, so the work does not grow past its period.
reduce::Reference ReduceScratch::reference(std::int64_t first_row, std::int64_t rows) const {
  const std::int64_t rest = reduce_.columns % random_period;
  // Each row covers whole periods, and then a run of `rest` places from where it starts.
  const std::int64_t whole = rows * (reduce_.columns / random_period);
  const std::int64_t places = rows == 1 && whole == 0 ? rest : random_period;
  std::vector<std::int64_t> steps(places + 1);
  for (std::int64_t row = 0; row < std::min(rows, random_period); ++row) {
    const std::int64_t times = ceil_div(rows - row, random_period);
    const std::int64_t start = row * ld_ % random_period;
    steps[start] += times;
    if (start + rest > random_period) steps[0] += times;
    steps[start + rest - (start + rest > random_period ? random_period : 0)] -= times;
  }

  reduce::Reference reference(reduce_.op, reduce_.dtype, scratch_tolerances);
  // Long rows have nearly one sum, so each gets a large last element of its own, which tells them
  // apart.
  std::int64_t marked = -1;
  if (whole > 0 && reduce_.op == Reduction::sum && !reduce_.term) {
    const double mark = 4096.0 * static_cast<double>(1 + first_row % 7);
    const Matrix last_row = sets_[0][0].slice_rows(first_row + rows - 1, 1);
    upload_as_doubles(stream_, last_row.slice_columns(reduce_.columns - 1, 1), {&mark, 1});
    reference.add(mark, 0);
    marked = ((rows - 1) * ld_ + reduce_.columns - 1) % random_period;
  }
  std::int64_t times = whole;
  for (std::int64_t place = 0; place < places; ++place) {
    const std::int64_t x = first_row * ld_ + place;
    times += steps[place];
    reference.add(pattern_[x % random_period], pattern_[(x + reduce_.rows * ld_) % random_period],
                  times - (place == marked ? 1 : 0));
  }
  return reference;
}

double ReduceScratch::check(const Launch& launch) {
  for (const Window& window : windows_) {
    std::vector<double> poison;
    poison.reserve(window.references.size());
    for (const reduce::Reference& reference : window.references)
      poison.push_back(reference.error_of(NAN) > 0 ? NAN : 0);
    upload_as_doubles(stream_, window.results, poison);
  }
  stream_.launch(launch);
  double worst = 0;
  for (const Window& window : windows_) {
    const std::vector<double> results = download_as_doubles(stream_, window.results);
    for (std::size_t i = 0; i < results.size(); ++i)
      worst = std::max(worst, window.references[i].error_of(results[i]));
  }
  return worst;
}

}  // namespace kiln
