// Reads a schedule on the host as the kernel's lanes do, and puts the operator together again.
#include <gtest/gtest.h>

#include <cstring>
#include <set>

#include "ptx/architecture.hpp"
#include "ptx/panel/model.hpp"
#include "ptx/panel/schedule.hpp"
#include "support/operators.hpp"
#include "unit/products.hpp"

namespace kiln::test {
namespace {

using namespace ptx::panel;

template <class T>
T read_at(std::span<const std::byte> bytes, std::size_t at) {
  T value{};
  EXPECT_LE(at + sizeof value, bytes.size());
  EXPECT_EQ(at % sizeof value, 0);
  std::memcpy(&value, &bytes[at], sizeof value);
  return value;
}

class Replay {
 public:
  Replay(const matmul::Product& product, const Wishes& wishes)
      : boxes_(cover_with_boxes(product, 8)),
        layout_(choose_layout(product, boxes_, ptx::target_for(90), wishes)),
        t_(layout_.tiling),
        schedule_(make_schedule(product, boxes_, layout_)) {
    const int slots = t_.row_warps * t_.groups;
    for (int script = 0; script < t_.passes * t_.slabs; ++script) {
      const auto base = t_.streamed
                            ? std::span(schedule_.streamed)
                                  .subspan(script * schedule_.script_bytes, schedule_.script_bytes)
                            : std::span(schedule_.resident);
      const int header = t_.streamed ? 0 : schedule_.headers_at + 4 * slots * script;
      for (int slot = 0; slot < slots; ++slot) {
        const auto word = read_at<std::uint32_t>(base, header + 4 * slot);
        for (unsigned i = 0; i < word >> Schedule::count_shift; ++i) {
          const std::size_t chunk = word % (1 << Schedule::count_shift) + i * t_.chunk_bytes();
          multiply(base, chunk, script / t_.slabs * slots + slot, script % t_.slabs);
        }
      }
    }
  }

  std::map<std::pair<int, int>, double> entries;
  std::set<int> rows_of_b_read;
  int bank_conflicts = 0;

 private:
  double value_at(std::span<const std::byte> base, std::size_t at) const {
    if (t_.value_bytes == 8) return read_at<double>(base, at);
    if (t_.value_bytes == 4) return read_at<float>(base, at);
    return read_at<double>(schedule_.resident,
                           schedule_.values_at + 8 * read_at<std::uint16_t>(base, at));
  }

  void multiply(std::span<const std::byte> base, std::size_t chunk, int slot, int slab) {
    std::map<int, int> unit_in_bank;  // For the first quarter-warp.
    for (int lane = 0; lane < warp_size; ++lane) {
      const int unit = read_at<std::uint16_t>(base, chunk + 2 * (lane % 4)) ^ (lane / 4);
      const int row_in_slab = unit / 8;
      EXPECT_EQ((unit % 8) ^ (row_in_slab % 8), lane / 4)
          << "the swizzle gives another lane's columns";
      if (lane < 8 && unit_in_bank.emplace(unit % 8, unit).first->second != unit) ++bank_conflicts;

      const int column =
          boxes_.runs[0].first_row + slab * t_.slab_boxes * boxes_.rows + row_in_slab;
      rows_of_b_read.insert(column);
      for (int panel = 0; panel < t_.panels; ++panel) {
        const int row = read_at<std::uint16_t>(
            schedule_.resident, 2 * ((slot * t_.panels + panel) * panel_rows + lane / 4));
        const double value =
            value_at(base, chunk + 8 + (panel * warp_size + lane) * t_.value_bytes);
        if (value != 0) entries[{row, column}] += value;
      }
    }
  }

  Boxes boxes_;
  Layout layout_;
  const Tiling& t_;
  const Schedule schedule_;
};

TEST(PanelSchedule, HoldsTheOperatorAndReadsOnlyItsRowsOfB) {
  const std::vector<Wishes> all_wishes{{},
                                       {.panels = 3, .value_bytes = 2},
                                       {.warps = 2, .ring_kb = 16, .value_bytes = 4},
                                       {.value_bytes = 8, .streamed = 1}};
  for (const Operator& a :
       {prism_divergence(10, 4), random_operator(70, 200, 0.01), random_operator(19, 23, 1)}) {
    const matmul::Product product = product_of(a, DType::f32);
    std::map<std::pair<int, int>, double> entries;
    std::set<int> used;
    for (const auto& [row, column, value] : a.entries()) {
      entries[{row, column}] = static_cast<float>(value);
      used.insert(column);
    }
    for (const Wishes& wishes : all_wishes) {
      const Replay replay(product, wishes);
      EXPECT_TRUE(replay.entries == entries);
      EXPECT_EQ(replay.rows_of_b_read, used);
    }
  }
}

TEST(PanelSchedule, DenseOperatorHasNoBankConflicts) {
  EXPECT_EQ(Replay(product_of(random_operator(24, 40, 1)), {}).bank_conflicts, 0);
}

}  // namespace
}  // namespace kiln::test
