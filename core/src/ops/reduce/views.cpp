#include "ops/reduce/views.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

#include "fail.hpp"
#include "plans/operation.hpp"
#include "plans/runs.hpp"
#include "runtime/layout.hpp"

namespace kiln {
namespace reduce {
namespace {

void check_shapes(std::span<const View> views, bool all) {
  const Axes& shape = views.front().shape();
  const Axes& result = views.back().shape();
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (views[i].kind() != View::Kind::strided)
      reject("a reduction takes strided views, but one is {}", name_of(views[i].kind()));
    if (i + 1 < views.size() && views[i].shape() != shape) {
      reject("input {} has the shape {}, but the first has {}", i + 1, text_of(views[i].shape()),
             text_of(shape));
    }
  }
  const auto fits = [&](std::int64_t own, std::int64_t given) {
    return own == 1 || (own == given && !all);
  };
  if (!std::ranges::equal(result, shape, fits)) {
    reject("the result has the shape {}, but must have the inputs' {} with 1 for {} axis",
           text_of(result), text_of(shape), all ? "every" : "each reduced");
  }
}

/// A reduction's views, with their axes merged.
class Merged {
 public:
  Merged(std::span<const View> views, bool all)
      : views_(views), inputs_(views.first(views.size() - 1)) {
    check_shapes(views, all);
    std::vector<std::size_t> kept;
    std::vector<std::size_t> reduced;
    for (std::size_t axis = 0; axis < first().shape().size(); ++axis)
      (views.back().shape()[axis] == 1 ? reduced : kept).push_back(axis);
    kept_ = runs_of(views, first(), kept);
    reduced_ = runs_of(inputs_, first(), reduced);

    // A matrix keeps its rows, since its kernel was chosen for their length.
    const Axes& shape = first().shape();
    if (all && shape.size() == 2 && std::ranges::min(shape) > 1 && reduced_.size() == 1) {
      const std::size_t fast = reduced_[0].axis;
      reduced_ = {{fast, shape[fast]}, {1 - fast, shape[1 - fast]}};
    }
  }

  bool keeps_nothing() const { return kept_.empty(); }

  std::optional<std::vector<View>> as_matrices(bool all) const {
    std::span along(reduced_);
    std::span down(kept_);
    if (all) {
      const std::size_t adjacent = !along.empty() && first().strides()[along[0].axis] == 1 ? 1 : 0;
      down = along.subspan(adjacent);
      along = along.first(adjacent);
    }
    if (along.size() > 1 || down.size() > 1) return std::nullopt;
    const AxisRun columns = along.empty() ? AxisRun{0, 1} : along[0];
    const AxisRun rows = down.empty() ? AxisRun{0, 1} : down[0];
    const bool is_empty = columns.length == 0 || rows.length == 0;

    std::vector<View> matrices;
    for (const View& input : inputs_) {
      const std::int64_t ld =
          rows.length > 1 && !is_empty ? input.strides()[rows.axis] : columns.length;
      const bool is_spread = !is_empty && columns.length > 1 && input.strides()[columns.axis] != 1;
      if (is_spread || ld < columns.length) return std::nullopt;
      matrices.push_back(Rearranged(input).add(columns.length, 1).add(rows.length, ld).view());
    }
    const std::int64_t results = all ? 1 : rows.length;
    const std::int64_t step = results > 1 ? views_.back().strides()[rows.axis] : 1;
    if (step < 1) return std::nullopt;
    matrices.push_back(Rearranged(views_.back()).add(1, 1).add(results, step).view());
    return matrices;
  }

  ReduceLayout strided_layout() const {
    // Along an axis that is broadcast, threads would all read one entry.
    const auto least_step = [&](const std::vector<AxisRun>& runs) {
      const double step = runs.empty() ? 0 : std::abs(double(first().strides()[runs[0].axis]));
      return step > 0 ? step : std::numeric_limits<double>::infinity();
    };
    return {.is_strided = true,
            .kept_axes = static_cast<std::int32_t>(kept_.size()),
            .reduced_axes = static_cast<std::int32_t>(reduced_.size()),
            .kept_is_fastest = least_step(kept_) < least_step(reduced_)};
  }

  std::int64_t results() const {
    return places_in(kept_, ReduceLayout::max_count, "in these strides, the number of results");
  }
  std::int64_t terms() const {
    return places_in(reduced_, ReduceLayout::max_count, "in these strides, a result's terms");
  }

  std::vector<View> as_strided(const ReduceLayout& layout) const {
    if (std::ssize(kept_) > layout.kept_axes || std::ssize(reduced_) > layout.reduced_axes) {
      reject(
          "the strides leave {} kept and {} reduced axes that do not merge, but the plan was made "
          "for {} and {}",
          kept_.size(), reduced_.size(), layout.kept_axes, layout.reduced_axes);
    }
    results();  // For their limits.
    terms();
    std::vector<View> all;
    all.reserve(views_.size());
    for (const View& view : views_) {
      const auto reduced = std::span(reduced_).first(&view == &views_.back() ? 0 : reduced_.size());
      all.push_back(Rearranged(view)
                        .add_runs(kept_, layout.kept_axes)
                        .add_runs(reduced, layout.reduced_axes)
                        .view());
    }
    return all;
  }

 private:
  const View& first() const { return views_.front(); }

  std::span<const View> views_;
  std::span<const View> inputs_;
  std::vector<AxisRun> kept_;
  std::vector<AxisRun> reduced_;
};

}  // namespace

void check_layout(const ReduceLayout& layout) {
  const std::int64_t axes = std::int64_t{layout.kept_axes} + layout.reduced_axes;
  if (layout.is_strided && (std::min(layout.kept_axes, layout.reduced_axes) < 0 || axes < 1 ||
                            std::cmp_greater(axes, Axes::max_size))) {
    reject("the layout has {} kept and {} reduced axes, but must have from 1 to {} in all",
           layout.kept_axes, layout.reduced_axes, Axes::max_size);
  }
}

std::vector<View> arranged(std::span<const View> views, const ReduceLayout& layout, bool all) {
  const Merged merged(views, all);
  if (layout.is_strided) return merged.as_strided(layout);
  if (auto matrices = merged.as_matrices(all)) return std::move(*matrices);
  reject(
      "the plan was made for rows of adjacent entries, but the input has the shape {} and the "
      "strides {}, and the result {} and {}: plan for these views",
      text_of(views.front().shape()), text_of(views.front().strides()),
      text_of(views.back().shape()), text_of(views.back().strides()));
}

}  // namespace reduce

std::size_t Reduce::expect(std::span<const View> inputs, const View& result) {
  if (inputs.empty()) reject("a reduction needs an input");
  const std::vector<View> views = joined(inputs, result);
  const reduce::Merged merged(views, all);
  std::optional<std::vector<View>> matrices = merged.as_matrices(all);
  if (!matrices && merged.keeps_nothing()) {
    matrices = merged.as_matrices(true);
    all = matrices.has_value();
  }

  const std::size_t width = size_of(inputs[0].dtype());
  if (!matrices) {
    layout = merged.strided_layout();
    rows = merged.results();
    columns = merged.terms();
    return width;
  }
  layout = ReduceLayout();
  columns = matrices->front().shape()[0];
  rows = matrices->front().shape()[1];
  std::uint64_t alignment = PlanOptions().alignment;
  for (const View& input : std::span(*matrices).first(inputs.size())) {
    alignment = std::gcd(alignment, address_of(input.buffer()) + input.origin() * width);
    if (rows > 1) alignment = std::gcd(alignment, input.strides()[1] * width);
  }
  return alignment;
}

}  // namespace kiln
