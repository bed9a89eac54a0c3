// Two boxes overlap if a walk up from the first byte of one meets a walk down from the last byte of
// the other: that is, if some of their steps add up to the distance between those bytes. This is a
// bounded knapsack problem, but strides that nest leave only one or two choices for each step.
#include "runtime/region.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "fail.hpp"
#include "kiln/overlap.hpp"
#include "runtime/layout.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

using Step = Region::Step;
using Steps = boost::container::static_vector<Step, 2 * (Axes::max_size + 2)>;

std::int64_t reach_of(std::span<const Step> steps) {
  std::int64_t bytes = 0;
  for (const Step& step : steps) bytes += step.bytes * step.most;
  return bytes;
}

/// The steps are in descending order.
bool search(std::span<const Step> steps, std::int64_t distance, int& tries_left) {
  const std::int64_t reach = reach_of(steps);
  if (distance < 0 || distance > reach) return false;
  if (steps.empty() || --tries_left < 0) return true;

  // The longer steps keep to multiples of their common divisor, and the shorter must go the rest.
  std::int64_t divisor = 0;
  std::int64_t shorter = reach;
  for (const Step& step : steps) {
    divisor = std::gcd(divisor, step.bytes);
    shorter -= step.bytes * step.most;
    if (distance % divisor > shorter) return false;
  }

  const auto [bytes, most] = steps.front();
  for (std::int64_t times = std::min(most, distance / bytes);
       times >= 0 && distance - times * bytes <= reach - most * bytes; --times) {
    if (search(steps.subspan(1), distance - times * bytes, tries_left)) return true;
  }
  return false;
}

bool add_up_to(Steps steps, std::int64_t distance) {
  std::ranges::sort(steps, {}, &Step::bytes);
  // A step whose gaps a shorter one fills is only more of the shorter one.
  Steps merged;
  for (const Step& step : steps) {
    if (step.bytes == 0) continue;
    if (!merged.empty() && step.bytes % merged.back().bytes == 0 &&
        step.bytes / merged.back().bytes <= merged.back().most + 1) {
      merged.back().most += step.bytes / merged.back().bytes * step.most;
    } else {
      merged.push_back(step);
    }
  }
  std::ranges::reverse(merged);
  int tries_left = 1'000'000;
  return search({merged.data(), merged.size()}, distance, tries_left);
}

}  // namespace

Region::Region(const View& view, std::string_view name)
    : space_(state_of(view.buffer())->allocation->extent.space) {
  Axes shape = view.shape();
  if (view.kind() == View::Kind::indexed) {
    shape[0] = 1;
    shape[shape.size() - 1] = view.size();
  }
  if (view.kind() != View::Kind::blocked) {
    add_box(view, name, shape, 0, 1);
    return;
  }
  const std::int64_t full_blocks = shape[0] / view.block();
  shape[0] = view.block();
  add_box(view, name, shape, 0, full_blocks);
  shape[0] = view.shape()[0] % view.block();
  add_box(view, name, shape, full_blocks, 1);
}

void Region::add_box(const View& view, std::string_view name, const Axes& shape,
                     std::int64_t first_block, std::int64_t blocks) {
  if (blocks == 0 || std::ranges::min(shape) == 0) return;
  // With every term within this, no sum of the bytes of two boxes can overflow.
  const auto bounded = [&](std::int64_t count, std::int64_t stride) {
    constexpr std::int64_t limit = std::int64_t{1} << 54;
    std::int64_t values = 0;
    if (__builtin_mul_overflow(count, stride, &values) || values > limit || values < -limit)
      reject("{} leaves its buffer: {} x {} values exceed the address space", name, count, stride);
    return values;
  };

  const auto width = static_cast<std::int64_t>(size_of(view.dtype()));
  std::int64_t lowest = bounded(1, view.origin()) + bounded(first_block, view.block_stride());
  std::int64_t highest = lowest;
  Box& box = boxes_.emplace_back();
  const auto add_axis = [&](std::int64_t count, std::int64_t stride) {
    if (count == 1) return;
    (stride < 0 ? lowest : highest) += bounded(count - 1, stride);
    box.steps.push_back({std::abs(stride) * width, count - 1});
  };
  box.steps.push_back({1, width - 1});
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    add_axis(shape[axis], view.strides()[axis]);
  add_axis(blocks, view.block_stride());

  const std::size_t room = view.buffer().size() / width;
  if (lowest < 0 || std::cmp_greater_equal(highest, room)) {
    reject("{} leaves its buffer: it reaches value {}, counted from 0, but the buffer holds {}",
           name, lowest < 0 ? lowest : highest, room);
  }
  box.first = address_of(view.buffer()) + lowest * width;
  box.last = box.first + (highest - lowest + 1) * width - 1;
}

bool Region::overlap(const Box& a, const Box& b) {
  if (a.last < b.first || b.last < a.first) return false;
  Steps steps(a.steps.begin(), a.steps.end());
  steps.insert(steps.end(), b.steps.begin(), b.steps.end());
  return add_up_to(steps, static_cast<std::int64_t>(b.last - a.first));
}

/// Of two entries in one place, take the longest step in which they differ. The box of the shorter
/// steps then overlaps one of its own copies along that step.
bool Region::overlaps_itself(Box box) {
  std::ranges::sort(box.steps, {}, &Step::bytes);
  Steps shorter;  // Each twice: once up and once down.
  std::int64_t reach = 0;
  for (const auto [bytes, most] : box.steps) {
    if (bytes <= reach) {
      Steps steps = shorter;
      steps.push_back({bytes, most - 1});
      if (add_up_to(steps, reach - bytes)) return true;
    }
    shorter.push_back({bytes, 2 * most});
    reach += bytes * most;
  }
  return false;
}

bool Region::overlaps(const Region& other) const {
  return space_ == other.space_ && std::ranges::any_of(boxes_, [&](const Box& mine) {
           return std::ranges::any_of(other.boxes_,
                                      [&](const Box& theirs) { return overlap(mine, theirs); });
         });
}

bool Region::overlaps_itself() const {
  return std::ranges::any_of(boxes_, [](const Box& box) { return overlaps_itself(box); }) ||
         (boxes_.size() == 2 && overlap(boxes_[0], boxes_[1]));
}

bool overlap(const View& a, const View& b) {
  return Region(a, "a view").overlaps(Region(b, "a view"));
}

bool overlaps_itself(const View& view) { return Region(view, "a view").overlaps_itself(); }

}  // namespace kiln
