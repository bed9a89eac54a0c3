#include "ops/element/scratch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "half.hpp"
#include "numeric.hpp"
#include "ops/element/reference.hpp"
#include "runtime/state.hpp"
#include "strides.hpp"
#include "tuning/timer.hpp"

namespace kiln::element {
namespace {

/// From 0.5 to 1.5, where roots, logarithms and quotients are all at home.
double positive_value(DType dtype, std::int64_t index) {
  return rounded_to(dtype, 1 + random_pattern()[index % random_period] / 2);
}

/// The first elements of a sample, and beyond those a chain of elements that overlap by half.
Restriction scratch_restriction(std::span<const Restriction> samples, const ArrayPort& array,
                                std::int64_t elements) {
  const std::int64_t points = array.points();
  const auto sample = std::ranges::find(samples, points, &Restriction::points);
  const auto given = sample != samples.end() ? sample->index() : std::span<const std::int32_t>();
  std::vector<std::int64_t> index(elements * points);
  for (std::int64_t i = 0; i < std::ssize(index); ++i) {
    index[i] = i < std::ssize(given) ? given[i] % std::ssize(index)
                                     : i / points * ceil_div(points, 2) + i % points;
  }
  const bool is_ordered = array.is_result && array.layout.kind == Layout::Kind::restricted;
  return {index, points, std::max<std::int64_t>(std::ranges::max(index), 0) + 1,
          is_ordered ? Restriction::Sums::ordered : Restriction::Sums::atomic};
}

/// Where one array of the first set lies among the scratch values.
class ScratchArray {
 public:
  ScratchArray(const ArrayPort& array, std::span<const Restriction> samples, std::int64_t elements,
               std::int64_t first)
      : array_(array), elements_(elements), first_(first), element_stride_(array.entries()) {
    if (array.layout.is_indexed()) restriction_ = scratch_restriction(samples, array, elements);
    if (array.layout.kind == Layout::Kind::shared) element_stride_ = 0;
    if (array.layout.is_interleaved()) {
      element_stride_ = 1;
      entry_stride_ = round_up(elements, 32);
    }
  }

  const std::optional<Restriction>& restriction() const { return restriction_; }

  /// The number of values that it spans.
  std::int64_t size() const {
    if (restriction_) return array_.components() * restriction_->size();
    return place_of(elements_ - 1, array_.entries() - 1) + 1 - first_;
  }

  View view(const Matrix& all, std::int64_t set_start) const {
    std::vector<std::int64_t> shape = array_.port->shape;
    if (restriction_) shape.back() = restriction_->size();
    std::vector strides = strides_of(shape, entry_stride_);
    const std::int64_t origin = set_start + first_;
    if (restriction_)
      return (*restriction_)(View(all.buffer(), all.dtype(), shape, strides, origin));

    shape = with_first(elements_, shape);
    strides = with_first(element_stride_, strides);
    const std::int64_t block = array_.layout.block;
    return block > 0
               ? View::blocked(all.buffer(), all.dtype(), shape, strides, block, block, origin)
               : View(all.buffer(), all.dtype(), shape, strides, origin);
  }

  std::vector<double> values(DType dtype, std::int64_t element) const {
    std::vector<double> found(array_.entries());
    for (std::int64_t entry = 0; entry < array_.entries(); ++entry) {
      const std::int64_t place = place_of(element, entry);
      found[entry] = place < 0 ? 0 : positive_value(dtype, place);
    }
    return found;
  }

  /// One element's entries or, if it is restricted, one entry's components.
  Matrix window(const Matrix& all, std::int64_t which) const {
    const std::int64_t start = first_ + which * (restriction_ ? 1 : element_stride_);
    const Buffer rest = all.slice_columns(start, all.columns() - start).buffer();
    if (restriction_) return {rest, all.dtype(), array_.components(), 1, restriction_->size()};
    if (entry_stride_ > 1) return {rest, all.dtype(), array_.entries(), 1, entry_stride_};
    return {rest, all.dtype(), 1, array_.entries(), array_.entries()};
  }

 private:
  /// Negative if there is none.
  std::int64_t place_of(std::int64_t element, std::int64_t entry) const {
    if (!restriction_) return first_ + element * element_stride_ + entry * entry_stride_;
    const std::int64_t points = array_.points();
    const std::int64_t index = restriction_->index()[element * points + entry % points];
    return index < 0 ? -1 : first_ + entry / points * restriction_->size() + index;
  }

  ArrayPort array_;
  std::int64_t elements_;
  std::int64_t first_;
  std::int64_t element_stride_;
  std::int64_t entry_stride_ = 1;
  std::optional<Restriction> restriction_;
};

/// The host's answers for the first set.
class Answers {
 public:
  Answers(const Graph& graph, const Task& task, std::span<const ScratchArray> arrays,
          std::span<const double> scalars)
      : graph_(graph), task_(task), arrays_(arrays), scalars_(scalars) {}

  const Estimate& of(int result, std::int64_t element) {
    if (!known_.contains(element)) {
      std::vector<std::vector<double>> arguments;
      for (int i = 0; i < std::ssize(graph_.arguments); ++i) {
        const int place = task_.place_of_argument(i);
        arguments.push_back(graph_.arguments[i].is_scalar
                                ? std::vector{scalars_[place]}
                                : arrays_[place].values(task_.dtype, element));
      }
      known_.emplace(element, evaluate(graph_, arguments, task_.dtype));
    }
    return known_.at(element)[result];
  }

  /// The components of one entry of a restricted result, unless too many points add to it.
  std::optional<Estimate> sum_at(int result, const Restriction& restriction, std::int32_t entry) {
    constexpr int most_terms = 64;
    const std::span<const std::int32_t> index = restriction.index();
    std::vector<std::int64_t> places;
    for (std::int64_t i = 0; i < std::ssize(index); ++i) {
      if (index[i] == entry) places.push_back(i);
    }
    if (entry < 0 || places.size() > most_terms) return std::nullopt;

    const std::int64_t points = restriction.points();
    const auto components = entries_of(graph_.results[result].shape) / points;
    const double rounding = static_cast<double>(places.size()) * epsilon_of(task_.dtype);
    Estimate sum{std::vector<double>(components), std::vector<double>(components)};
    for (const std::int64_t place : places) {
      const Estimate& term = of(result, place / points);
      for (std::int64_t c = 0, at = place % points; c < components; ++c, at += points) {
        sum.values[c] += term.values[at];
        sum.bounds[c] += term.bounds[at] + rounding * std::abs(term.values[at]);
      }
    }
    return sum;
  }

 private:
  const Graph& graph_;
  const Task& task_;
  std::span<const ScratchArray> arrays_;
  std::span<const double> scalars_;
  std::map<std::int64_t, std::vector<Estimate>> known_;
};

Scratch::Probe probe_for(const Matrix& window, Estimate expected) {
  std::vector<double> before(expected.values.size(), std::numeric_limits<double>::quiet_NaN());
  return {{{window, std::move(before)}}, [expected = std::move(expected)](auto found) {
            double worst = 0;
            for (std::size_t i = 0; i < expected.values.size(); ++i) {
              const double error = std::abs(found[0][i] - expected.values[i]);
              if (error == 0 || !std::isfinite(expected.bounds[i])) continue;
              if (std::isnan(error)) return std::numeric_limits<double>::infinity();
              worst = std::max(worst, error / expected.bounds[i]);
            }
            return worst;
          }};
}

}  // namespace

Scratch make_scratch(const Device& device, const PerElement& work, const Task& task,
                     std::int64_t elements) {
  Scratch scratch{device.create_stream(), elements,
                  static_cast<std::uint64_t>(elements * task.bytes_per_element())};
  std::vector<ScratchArray> arrays;
  std::int64_t set_size = 0;
  for (const ArrayPort& port : task.arrays()) {
    const ScratchArray& array = arrays.emplace_back(port, work.samples, elements, set_size);
    set_size += round_up(array.size(), 32);
    if (array.restriction()) scratch.bytes += array.size() * task.value_bytes();
  }
  for (int i = 0; i < task.scalars(); ++i) scratch.scalars.push_back(positive_value(task.dtype, i));

  std::vector<double> pattern(random_period);
  for (std::int64_t i = 0; i < random_period; ++i) pattern[i] = positive_value(task.dtype, i);
  const std::int64_t sets = cold_sets(device, set_size * task.value_bytes());
  const Matrix all = repeating(device, scratch.stream, task.dtype, sets * set_size, pattern);
  for (std::int64_t set = 0; set < sets; ++set) {
    std::vector<View>& views = scratch.sets.emplace_back();
    for (const ScratchArray& array : arrays) views.push_back(array.view(all, set * set_size));
  }

  Answers answers(*state_of(work.function), task, arrays, scratch.scalars);
  for (int result = 0; result < std::ssize(task.graph.results); ++result) {
    const ScratchArray& array = arrays[task.place_of_result(result)];
    for (const std::int64_t element : window_starts(elements, 1)) {
      const std::optional<Restriction>& restriction = array.restriction();
      if (!restriction) {
        scratch.probes.push_back(
            probe_for(array.window(all, element), answers.of(result, element)));
        continue;
      }
      for (const std::int64_t point : window_starts(restriction->points(), 1)) {
        const std::int32_t entry = restriction->index()[element * restriction->points() + point];
        if (std::optional<Estimate> sum = answers.sum_at(result, *restriction, entry))
          scratch.probes.push_back(probe_for(array.window(all, entry), std::move(*sum)));
      }
    }
  }
  return scratch;
}

}  // namespace kiln::element
