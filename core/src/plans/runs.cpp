#include "plans/runs.hpp"

#include <algorithm>
#include <cmath>

#include "fail.hpp"

namespace kiln {

std::vector<AxisRun> runs_of(std::span<const View> views, const View& leader,
                             std::span<const std::size_t> axes) {
  std::vector<AxisRun> given;
  for (const std::size_t axis : axes) {
    const std::int64_t length = leader.shape()[axis];
    if (length == 0) return {{axis, 0}};
    if (length > 1) given.push_back({axis, length});
  }
  std::ranges::stable_sort(given, {}, [&](const AxisRun& each) {
    return std::abs(static_cast<double>(leader.strides()[each.axis]));
  });

  std::vector<AxisRun> runs;
  for (const AxisRun& next : given) {
    std::int64_t product = 0;
    const auto goes_on = [&](const View& view) {
      const auto [axis, length] = runs.back();
      return !__builtin_mul_overflow(view.strides()[axis], length, &product) &&
             product == view.strides()[next.axis];
    };
    if (!runs.empty() && std::ranges::all_of(views, goes_on) &&
        !__builtin_mul_overflow(runs.back().length, next.length, &product)) {
      runs.back().length = product;
    } else {
      runs.push_back(next);
    }
  }
  return runs;
}

std::int64_t places_in(std::span<const AxisRun> runs, std::int64_t most, std::string_view what) {
  std::int64_t places = 1;
  double exact = 1;
  for (const AxisRun& run : runs) exact *= static_cast<double>(run.length);
  for (const AxisRun& run : runs) {
    if (__builtin_mul_overflow(places, run.length, &places) || places > most)
      reject("{} is {:.0f}, but must be from 0 to {}", what, exact, most);
  }
  return places;
}

Rearranged& Rearranged::add(std::int64_t length, std::int64_t stride) {
  const std::size_t axis = shape_.size();
  shape_.resize(axis + 1);
  strides_.resize(axis + 1);
  shape_[axis] = length;
  strides_[axis] = stride;
  return *this;
}

Rearranged& Rearranged::add_runs(std::span<const AxisRun> runs, std::size_t least) {
  for (const auto [axis, length] : runs) add(length, view_.strides()[axis]);
  for (std::size_t count = runs.size(); count < least; ++count) add(1, 1);
  return *this;
}

}  // namespace kiln
