#include <gtest/gtest.h>

#include <cstring>
#include <set>

#include "nvidia/matrix_cores.hpp"
#include "ops/matmul/panel/model.hpp"
#include "ops/matmul/panel/schedule.hpp"
#include "support/operators.hpp"
#include "unit/products.hpp"

namespace kiln::test {
namespace {

template <class T>
T read_at(std::span<const std::byte> bytes, std::size_t at) {
  T value{};
  std::memcpy(&value, bytes.subspan(at, sizeof value).data(), sizeof value);
  return value;
}

// A quarter of a warp reads at once: two neighbouring units from each of a chunk's four rows.
TEST(PanelSchedule, DenseOperatorHasNoBankConflicts) {
  namespace panel = matmul::panel;
  const Target target{.subgroup_width = 32,
                      .max_threads = 1024,
                      .max_shared_bytes = 227 * 1024,
                      .matrix_cores = nvidia::matrix_cores(90, Language::ptx)};
  const matmul::Product product = product_of(random_operator(24, 40, 1));
  const panel::Layout layout =
      panel::choose_layout(product, panel::cover_with_boxes(product, 8), target, {.streamed = 0});
  const panel::Schedule schedule = panel::make_schedule(product, layout);

  const auto word = read_at<std::uint32_t>(schedule.resident, schedule.headers_at);
  const std::size_t chunks = word >> panel::Schedule::count_shift;
  ASSERT_GT(chunks, 0);
  for (std::size_t i = 0; i < chunks; ++i) {
    const std::size_t chunk =
        word % (1 << panel::Schedule::count_shift) + i * layout.tiling.chunk_bytes(layout.geometry);
    std::set<int> banks;
    for (int lane = 0; lane < 8; ++lane)
      banks.insert(
          (read_at<std::uint16_t>(schedule.resident, chunk + 2 * (lane % 4)) ^ (lane / 4)) % 8);
    EXPECT_EQ(banks.size(), 8) << "chunk " << i;
  }
}

}  // namespace
}  // namespace kiln::test
