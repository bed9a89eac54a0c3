#include "elements/guarded_elements.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "ops/element/reference.hpp"
#include "runtime/state.hpp"

namespace kiln::test {
namespace {

using Kind = Layout::Kind;

constexpr std::int64_t guard = 33;
constexpr double untouched = std::numeric_limits<double>::quiet_NaN();

std::vector<element::Port> arrays_of(const element::Function& function) {
  std::vector<element::Port> ports;
  std::ranges::remove_copy_if(function.arguments(), std::back_inserter(ports),
                              &element::Port::is_scalar);
  ports.insert(ports.end(), function.results().begin(), function.results().end());
  return ports;
}

/// With entries that many points share, some that none has, and negative indices.
Restriction random_restriction(std::int64_t elements, std::int64_t points, Kind kind) {
  const std::int64_t size = elements * points / 3 + 2;
  std::mt19937 random(points);
  std::vector<std::int64_t> index(elements * points);
  for (std::int64_t& entry : index)
    entry = random() % 8 == 0 ? -3 : static_cast<std::int64_t>(random() % size);
  return {index, points, size,
          kind == Kind::atomic ? Restriction::Sums::atomic : Restriction::Sums::ordered};
}

}  // namespace

PerElement in_layouts(const element::Function& function, Layout ends, Layout rest, DType dtype) {
  std::vector<Layout> layouts(arrays_of(function).size(), rest);
  layouts.front() = ends;
  std::fill(layouts.end() - std::ssize(function.results()), layouts.end(), ends);
  return {function, dtype, layouts};
}

GuardedElements::GuardedElements(const Device& device, const PerElement& work,
                                 std::int64_t elements)
    : dtype_(work.dtype), elements_(elements), stream_(device.create_stream()) {
  std::vector<Placed> arrays;
  for (const element::Port& port : arrays_of(work.function))
    arrays.push_back(place(port, work.layouts.empty() ? Layout{} : work.layouts[arrays.size()]));
  for (const auto [argument, result] : work.in_place) arrays[result] = arrays[argument];
  expect(work, arrays);
  memory_ = device.allocate(dtype_, 1, std::ssize(before_));
  for (const Placed& array : arrays) views_.push_back(view_of(array));
}

GuardedElements::Placed GuardedElements::place(const element::Port& port, const Layout& layout) {
  std::vector<std::int64_t> shape = port.shape;
  const std::int64_t entries = element::entries_of(shape);
  const std::int64_t points = shape.back();
  Placed array{.shape = {}, .strides = {}, .origin = 0, .layout = layout};
  std::int64_t element_stride = entries + 3;
  std::int64_t entry_stride = 1;
  if (layout.kind == Kind::shared) element_stride = 0;
  if (layout.kind == Kind::strided)
    std::tie(element_stride, entry_stride) = std::pair(2 * entries + 1, -2);
  if (layout.is_interleaved()) {
    element_stride = 1;
    entry_stride = (layout.block > 0 ? layout.block : elements_) + 1;
    array.block_stride = entries * entry_stride + 5;
  }
  if (layout.is_indexed()) {
    array.restriction = random_restriction(elements_, points, layout.kind);
    shape.back() = array.restriction->size();
    entry_stride = entries == points ? 1 : 2;
  }
  std::vector<std::int64_t> strides;
  for (std::size_t axis = 1; axis <= shape.size(); ++axis)
    strides.push_back(entry_stride * element::entries_of(std::span(shape).subspan(axis)));
  array.origin = std::ssize(before_) + guard + (entry_stride < 0 ? 2 * entries : 0);

  std::int64_t end = array.origin + (layout.is_indexed() ? shape[0] * strides[0] : 0);
  for (std::int64_t e = 0; e < elements_; ++e) {
    std::vector<std::int64_t>& offsets = array.offsets.emplace_back();
    const std::int64_t start = layout.block > 0
                                   ? e / layout.block * array.block_stride + e % layout.block
                                   : e * element_stride;
    for (std::int64_t entry = 0; entry < entries; ++entry) {
      std::int64_t offset = start + entry * entry_stride;
      if (array.restriction) {
        const std::int64_t index = array.restriction->index()[e * points + entry % points];
        offset =
            index < 0 ? -1 - array.origin : (entry / points * shape.back() + index) * entry_stride;
      }
      end = std::max(end, offsets.emplace_back(array.origin + offset));
    }
  }
  before_.resize(end + guard, untouched);
  if (!layout.is_indexed()) {
    shape.insert(shape.begin(), elements_);
    strides.insert(strides.begin(), element_stride);
  }
  array.shape = shape;
  array.strides = strides;
  return array;
}

void GuardedElements::expect(const PerElement& work, const std::vector<Placed>& arrays) {
  const std::span<const Placed> results = std::span(arrays).last(work.function.results().size());
  std::mt19937 random(1);
  const auto draw = [&] { return static_cast<double>(random() % (1 << 20)) / (1 << 19) - 1; };
  for (const Placed& array : std::span(arrays).first(arrays.size() - results.size())) {
    for (const std::vector<std::int64_t>& offsets : array.offsets) {
      for (const std::int64_t offset : offsets) {
        if (offset >= 0) before_[offset] = draw();
      }
    }
  }
  for (const element::Port& port : work.function.arguments()) {
    if (port.is_scalar) scalars_.push_back(draw());
  }

  expected_ = before_;
  bounds_.resize(before_.size());
  for (const Placed& result : results) {
    is_repeatable_ &= result.layout.kind != Kind::atomic;
    for (std::int64_t at = 0; result.restriction && at < result.shape[0] * result.strides[0];
         at += result.strides.back())
      expected_[result.origin + at] = 0;
  }
  for (std::int64_t e = 0; e < elements_; ++e) {
    std::vector<std::vector<double>> arguments;
    auto array = arrays.begin();
    auto scalar = scalars_.begin();
    for (const element::Port& port : work.function.arguments()) {
      std::vector<double>& values = arguments.emplace_back();
      if (port.is_scalar) {
        values.push_back(*scalar++);
        continue;
      }
      for (const std::int64_t at : array++->offsets[e]) values.push_back(at < 0 ? 0 : before_[at]);
    }
    for (const auto& [values, bounds] : evaluate(*state_of(work.function), arguments, dtype_)) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::int64_t at = array->offsets[e][i];
        if (at < 0) continue;
        expected_[at] = values[i] + (array->restriction ? expected_[at] : 0);
        constexpr int most_terms = 16;
        bounds_[at] += bounds[i] + (array->restriction ? most_terms : 0) *
                                       element::epsilon_of(dtype_) * std::abs(values[i]);
      }
      ++array;
    }
  }
}

View GuardedElements::view_of(const Placed& array) const {
  const Buffer& buffer = memory_.value().buffer();
  if (array.layout.block > 0) {
    return View::blocked(buffer, dtype_, array.shape, array.strides, array.layout.block,
                         array.block_stride, array.origin);
  }
  const View view(buffer, dtype_, array.shape, array.strides, array.origin);
  return array.restriction ? (*array.restriction)(view) : view;
}

std::vector<double> GuardedElements::run(const Launch& launch) const {
  const auto run_as = [&]<class T>(T) {
    stream_.upload<T>(memory_.value(), std::vector<T>(before_.begin(), before_.end()));
    stream_.launch(launch);
    const std::vector<T> after = stream_.download<T>(memory_.value());
    return std::vector<double>(after.begin(), after.end());
  };
  return dtype_ == DType::f64 ? run_as(0.0) : run_as(0.0F);
}

testing::AssertionResult GuardedElements::check(const PerElementPlan& plan) const {
  const Launch launch = plan.bind(views_, scalars_);
  const std::vector<double> found = run(launch);
  const auto failure = [&] {
    return testing::AssertionFailure()
           << plan.explain().variant << ", " << elements_ << " elements\n"
           << plan.explain().notes;
  };
  for (std::size_t at = 0; at < found.size(); ++at) {
    const bool is_right = std::isinf(bounds_[at]) ||
                          std::abs(found[at] - expected_[at]) <= bounds_[at] ||
                          (std::isnan(found[at]) && std::isnan(expected_[at]));
    if (is_right) continue;
    return failure() << "value " << at << " of " << found.size() << " is " << found[at] << ", not "
                     << expected_[at] << " within " << bounds_[at];
  }
  if (is_repeatable_ &&
      std::memcmp(run(launch).data(), found.data(), found.size() * sizeof(double)) != 0)
    return failure() << "a second run gave other bits";
  return testing::AssertionSuccess();
}

}  // namespace kiln::test
