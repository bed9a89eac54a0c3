#include "runtime/region.hpp"

#include <random>
#include <set>

#include "launch/recorder_test.hpp"
#include "runtime/state.hpp"

namespace kiln::test {
namespace {

using Regions = RecorderTest;

/// The offset of each byte of each entry, from the definitions of the kinds.
std::multiset<std::int64_t> bytes_in(const View& view) {
  std::vector<std::int64_t> places{view.origin()};
  for (std::size_t axis = 0; axis < view.shape().size(); ++axis) {
    const bool is_last = axis + 1 == view.shape().size();
    const std::int64_t length = !view.index() ? view.shape()[axis]
                                : is_last     ? view.size()
                                : axis == 0   ? 1
                                              : view.shape()[axis];
    const std::int64_t block = axis == 0 && view.block() > 0 ? view.block() : length;
    std::vector<std::int64_t> more;
    for (const std::int64_t place : places) {
      for (std::int64_t i = 0; i < length; ++i)
        more.push_back(place + i / block * view.block_stride() + i % block * view.strides()[axis]);
    }
    places = more;
  }
  const auto width = static_cast<std::int64_t>(size_of(view.dtype()));
  std::multiset<std::int64_t> bytes;
  for (const std::int64_t place : places) {
    for (std::int64_t i = 0; i < width; ++i) bytes.insert(place * width + i);
  }
  return bytes;
}

TEST_F(Regions, AgreeWithListsOfTheirBytes) {
  constexpr std::int64_t size = 512;
  const Buffer buffer = device_.allocate(size);
  std::mt19937 random(1);
  const auto draw = [&](int least, int most) {
    return std::uniform_int_distribution<std::int64_t>(least, most)(random);
  };
  const auto draw_view = [&] {
    const DType dtype = draw(0, 1) == 0 ? DType::f32 : DType::f16;
    std::vector<std::int64_t> shape(draw(2, 3));
    std::vector<std::int64_t> strides(shape.size());
    for (std::int64_t& length : shape) length = draw(0, 30) == 0 ? 0 : draw(1, 4);
    for (std::int64_t& stride : strides) stride = draw(-14, 14);
    const std::int64_t origin = draw(40, 100);
    const std::int64_t kind = draw(0, 2);
    if (kind == 0) return View(buffer, dtype, shape, strides, origin);
    if (kind == 1)
      return View::blocked(buffer, dtype, shape, strides, draw(1, 3), draw(-20, 20), origin);
    const Matrix index = device_.allocate(DType::i32, shape.front(), shape.back());
    return View::indexed(buffer, dtype, shape, strides, index, draw(0, 5), origin);
  };

  int outside = 0;
  int overlapping = 0;
  int interleaved = 0;
  View earlier(buffer, DType::f32, {0}, {0});
  for (int i = 0; i < 10'000; ++i) {
    const View view = draw_view();
    const std::multiset<std::int64_t> mine = bytes_in(view);
    if (!mine.empty() && (*mine.begin() < 0 || *mine.rbegin() >= size)) {
      ASSERT_TRUE(
          fails(Status::invalid_argument, "x leaves its buffer", [&] { Region(view, "x"); }));
      ++outside;
      continue;
    }
    const Region region(view, "x");
    ASSERT_EQ(region.empty(), mine.empty()) << i;
    ASSERT_EQ(region.overlaps_itself(), std::ranges::adjacent_find(mine) != mine.end()) << i;

    const std::multiset<std::int64_t> theirs = bytes_in(earlier);
    const bool meet = std::ranges::any_of(mine, [&](auto byte) { return theirs.contains(byte); });
    ASSERT_EQ(region.overlaps(Region(earlier, "y")), meet) << i;
    if (meet) {
      ++overlapping;
    } else if (!mine.empty() &&
               theirs.lower_bound(*mine.begin()) != theirs.lower_bound(*mine.rbegin())) {
      ++interleaved;
    }
    earlier = view;
  }
  EXPECT_GT(std::min({outside, overlapping, interleaved}), 100);
}

TEST_F(Regions, OfBillionsOfEntriesInterleaveExactly) {
  const Buffer buffer = device_.allocate(8);
  const Buffer huge(
      std::make_shared<detail::BufferState>(state_of(buffer)->allocation, 0, std::size_t{1} << 50));
  constexpr std::int64_t n = 1'000'000'007;
  const auto rows = [&](std::int64_t ld, std::int64_t first_column) {
    return Region(View(huge, DType::f64, {5, n}, {1, ld}, first_column), "x");
  };
  EXPECT_FALSE(rows(20, 0).overlaps(rows(30, 5)));
  EXPECT_TRUE(rows(20, 0).overlaps(rows(30, 6)));

  // As [point][elements / 32][component][32], with five components.
  const auto components = [&](std::int64_t first, std::int64_t count) {
    const Axes strides{1, 32, (n / 32 + 1) * 160};
    return Region(View::blocked(huge, DType::f64, {n, count, 64}, strides, 32, 160, 32 * first),
                  "x");
  };
  EXPECT_FALSE(components(0, 5).overlaps_itself());
  EXPECT_TRUE(components(0, 6).overlaps_itself());
  EXPECT_FALSE(components(0, 2).overlaps(components(2, 3)));
  EXPECT_TRUE(components(0, 3).overlaps(components(2, 3)));
}

}  // namespace
}  // namespace kiln::test
