#include "ops/reduce/scratch.hpp"

#include <algorithm>
#include <cmath>

#include "half.hpp"
#include "numeric.hpp"
#include "ops/reduce/problem.hpp"
#include "ops/reduce/reference.hpp"
#include "ops/reduce/term.hpp"
#include "plans/runs.hpp"
#include "tuning/timer.hpp"

namespace kiln::reduce {
namespace {

constexpr Tolerances scratch_tolerances{.atol = 0.25, .rtol = 0.75};

/// From 1/4 to 1, where most terms are defined.
double positive_value(DType dtype, std::int64_t index) {
  return rounded_to(dtype, 0.625 + 0.375 * random_value(DType::f64, index));
}

/// Counts how often each place in the pattern occurs, so the work does not grow past its period.
Reference reference_for(const Reduce& reduce, const Stream& stream, const Matrix& inputs,
                        std::span<const double> pattern, std::int64_t first_row) {
  const std::int64_t rows = reduce.all ? reduce.rows : 1;
  const std::int64_t ld = inputs.ld();
  const std::int64_t rest = reduce.columns % random_period;
  // Each row covers whole periods, and then a run of `rest` places from where it starts.
  const std::int64_t whole = rows * (reduce.columns / random_period);
  const std::int64_t places = rows == 1 && whole == 0 ? rest : random_period;
  std::vector<std::int64_t> steps(places + 1);
  for (std::int64_t row = 0; row < std::min(rows, random_period); ++row) {
    const std::int64_t times = ceil_div(rows - row, random_period);
    const std::int64_t start = row * ld % random_period;
    steps[start] += times;
    if (start + rest > random_period) steps[0] += times;
    steps[start + rest - (start + rest > random_period ? random_period : 0)] -= times;
  }

  Reference reference(reduce.op, reduce.dtype, scratch_tolerances);
  // Long rows have nearly one sum, so each gets a large last element of its own, which tells them
  // apart.
  std::int64_t marked = -1;
  if (whole > 0 && reduce.op == Reduction::sum && !reduce.term) {
    const double mark = 4096.0 * static_cast<double>(1 + first_row % 7);
    const Matrix last_row = inputs.slice_rows(first_row + rows - 1, 1);
    upload_as_doubles(stream, last_row.slice_columns(reduce.columns - 1, 1), {&mark, 1});
    reference.add(mark, 0);
    marked = ((rows - 1) * ld + reduce.columns - 1) % random_period;
  }
  std::int64_t times = whole;
  for (std::int64_t place = 0; place < places; ++place) {
    const std::int64_t x = first_row * ld + place;
    times += steps[place];
    reference.add(pattern[x % random_period], pattern[(x + reduce.rows * ld) % random_period],
                  times - (place == marked ? 1 : 0));
  }
  return reference;
}

bool is_transposed(const Reduce& reduce) {
  return reduce.layout && reduce.layout->is_strided && reduce.layout->kept_is_fastest;
}

/// For inputs whose memory holds (columns, rows), with no padding.
Reference transposed_reference(const Reduce& reduce, std::span<const double> pattern,
                               std::int64_t row) {
  Reference reference(reduce.op, reduce.dtype, scratch_tolerances);
  for (std::int64_t column = 0; column < std::min(reduce.columns, random_period); ++column) {
    const std::int64_t x = row + column * reduce.rows;
    reference.add(pattern[x % random_period],
                  pattern[(x + reduce.rows * reduce.columns) % random_period],
                  ceil_div(reduce.columns - column, random_period));
  }
  return reference;
}

/// An input, or a result of one column, as the plan takes it.
View in_layout(const Reduce& reduce, const Matrix& matrix) {
  View view(matrix);
  if (!reduce.layout || !reduce.layout->is_strided) return view;
  const bool swaps = is_transposed(reduce);
  Rearranged arranged(view);
  for (int axis = 0; axis < reduce.layout->kept_axes; ++axis)
    arranged.add(axis == 0 ? matrix.rows() : 1, swaps ? 1 : matrix.ld());
  for (int axis = 0; axis < reduce.layout->reduced_axes; ++axis)
    arranged.add(axis == 0 ? matrix.columns() : 1, swaps ? matrix.rows() : 1);
  return arranged.view();
}

Scratch::Probe probe_of(const Matrix& results, std::vector<Reference> references) {
  std::vector<double> poison;
  poison.reserve(references.size());
  for (const Reference& reference : references)
    poison.push_back(reference.error_of(NAN) > 0 ? NAN : 0);
  return {{{results, std::move(poison)}}, [references = std::move(references)](auto found) {
            double worst = 0;
            for (std::size_t i = 0; i < references.size(); ++i)
              worst = std::max(worst, references[i].error_of(found[0][i]));
            return worst;
          }};
}

}  // namespace

Scratch make_scratch(const Device& device, const Reduce& reduce, std::int64_t alignment) {
  const std::int64_t count = reduce.all ? 1 : reduce.rows;
  Scratch scratch{device.create_stream(), reduce.columns,
                  input_bytes(reduce) + count * size_of(reduce.result_dtype())};
  if (reduce.op == Reduction::error_norm)
    scratch.scalars = {scratch_tolerances.atol, scratch_tolerances.rtol};
  // What the first input repeats or, once the inputs are filled, what a user's term does.
  std::vector<double> pattern(random_period);
  for (std::int64_t i = 0; i < random_period; ++i)
    pattern[i] = (reduce.term ? positive_value : random_value)(reduce.dtype, i);

  const int inputs = input_count(reduce);
  const std::int64_t ld = is_transposed(reduce)
                              ? reduce.columns
                              : row_stride(reduce.columns, reduce.dtype, alignment, widest_load);
  const std::int64_t elements = inputs * reduce.rows * ld;
  const std::int64_t sets =
      cold_sets(device, elements * static_cast<std::int64_t>(size_of(reduce.dtype)));
  const Matrix x(repeating(device, scratch.stream, reduce.dtype, sets * elements, pattern).buffer(),
                 reduce.dtype, sets * inputs * reduce.rows, reduce.columns, ld);
  if (reduce.term) {
    scratch.scalars.assign(pattern.rbegin(), pattern.rbegin() + kiln::scalar_count(reduce));
    pattern = evaluate_term(device, *reduce.term, pattern, reduce.rows * ld, scratch.scalars);
  }

  const Matrix results = device.allocate(reduce.result_dtype(), sets, count);
  for (std::int64_t set = 0; set < sets; ++set) {
    std::vector<View>& views = scratch.sets.emplace_back();
    for (int input = 0; input < inputs; ++input)
      views.push_back(
          in_layout(reduce, x.slice_rows((set * inputs + input) * reduce.rows, reduce.rows)));
    views.push_back(in_layout(
        reduce, Matrix(results.slice_rows(set, 1).buffer(), reduce.result_dtype(), count, 1, 1)));
  }

  // Windows narrow as rows grow, which bounds the host's work.
  const std::int64_t width =
      std::min(count, std::clamp<std::int64_t>(4 * random_period / reduce.columns, 2, 2048));
  for (const std::int64_t first : window_starts(count, width)) {
    std::vector<Reference> references;
    for (std::int64_t row = first; row < first + width; ++row) {
      references.push_back(is_transposed(reduce)
                               ? transposed_reference(reduce, pattern, row)
                               : reference_for(reduce, scratch.stream, x, pattern, row));
    }
    scratch.probes.push_back(
        probe_of(results.slice_rows(0, 1).slice_columns(first, width), std::move(references)));
  }
  return scratch;
}

}  // namespace kiln::reduce
