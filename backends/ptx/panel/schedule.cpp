#include "ptx/panel/schedule.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "numeric.hpp"

namespace kiln::ptx::panel {
namespace {

using matmul::Group;
using matmul::Product;

constexpr int vacant = -1;
using Chunk = std::array<int, chunk_columns>;

/// Longest first, each to the least loaded warp that has room. Spare slots get an empty group.
std::vector<std::vector<Group>> deal_groups(std::vector<Group> groups, const Tiling& tiling) {
  std::ranges::stable_sort(groups, std::greater(), [](const Group& g) { return g.columns.size(); });
  const std::size_t slots = static_cast<std::size_t>(tiling.passes) * tiling.groups;
  std::vector<std::vector<Group>> warps(tiling.row_warps);
  std::vector<std::size_t> load(tiling.row_warps);
  for (Group& group : groups) {
    const auto lightest = std::ranges::min_element(load) - load.begin();
    load[lightest] += group.columns.size() + 2 * std::size_t{chunk_columns};
    warps[lightest].push_back(std::move(group));
    if (warps[lightest].size() == slots) load[lightest] = SIZE_MAX;
  }
  for (std::vector<Group>& warp : warps) warp.resize(slots);
  return warps;
}

class Scheduler {
 public:
  Scheduler(const Product& product, const Boxes& boxes, const Tiling& tiling)
      : product_(product),
        boxes_(boxes),
        tiling_(tiling),
        slab_rows_(tiling.slab_boxes * boxes.rows) {}

  void add_warp(std::span<const Group> groups) {
    const std::size_t first_offset = schedule_.offsets.size();
    const std::size_t first_fragment = schedule_.fragments.size();
    const std::size_t step_offsets = static_cast<std::size_t>(tiling_.unroll) * chunk_columns;
    schedule_.first_step.push_back(static_cast<std::uint32_t>(first_offset / step_offsets));

    for (; !groups.empty(); groups = groups.subspan(tiling_.groups))
      add_pass(groups.first(tiling_.groups));

    repeat(schedule_.offsets, first_offset, step_offsets);
    repeat(schedule_.fragments, first_fragment, step_offsets * tiling_.panels * panel_rows);
  }

  Schedule take() { return std::move(schedule_); }

 private:
  /// Appends a copy of `count` items from `first`; zeros, for a warp with no steps.
  template <class T>
  static void repeat(std::vector<T>& items, std::size_t first, std::size_t count) {
    const std::size_t end = items.size();
    items.resize(end + count);
    if (first < end) std::copy_n(&items[first], count, &items[end]);
  }

  void add_pass(std::span<const Group> groups) {
    for (int slab = 0; slab < tiling_.slabs; ++slab) {
      for (const Group& group : groups) {
        const std::vector<Chunk> chunks = cut_into_chunks(group, slab);
        schedule_.step_counts.push_back(static_cast<std::uint16_t>(chunks.size() / tiling_.unroll));
        for (const Chunk& chunk : chunks) add_chunk(group, chunk, std::ranges::max(chunks.front()));
      }
    }
    for (const Group& group : groups) {
      schedule_.c_rows.insert(schedule_.c_rows.end(), group.rows.begin(), group.rows.end());
      schedule_.c_rows.insert(
          schedule_.c_rows.end(),
          static_cast<std::size_t>(tiling_.panels) * panel_rows - group.rows.size(),
          Schedule::no_row);
    }
  }

  /// Gives each chunk one column of each bank class while they last. The rest then fill the gaps:
  /// a bank conflict costs less than another chunk.
  std::vector<Chunk> cut_into_chunks(const Group& group, int slab) const {
    std::array<std::vector<int>, chunk_columns> by_class;
    int count = 0;
    for (const int column : group.columns) {
      if (boxes_.place[column] / slab_rows_ != slab) continue;
      by_class.at(bank_class(boxes_.place[column])).push_back(column);
      ++count;
    }
    std::vector<Chunk> chunks(round_up(ceil_div(count, chunk_columns), tiling_.unroll),
                              {vacant, vacant, vacant, vacant});
    std::vector<int> rest;
    for (int c = 0; c < chunk_columns; ++c) {
      for (std::size_t i = 0; const int column : by_class.at(c)) {
        (i < chunks.size() ? chunks[i++].at(c) : rest.emplace_back()) = column;
      }
    }
    for (auto chunk = chunks.rbegin(); !rest.empty(); ++chunk) {
      for (int& column : *chunk) {
        if (column != vacant || rest.empty()) continue;
        column = rest.back();
        rest.pop_back();
      }
    }
    return chunks;
  }

  /// A vacant column has zeros, and reads a row that the group uses: any other could hold NaN.
  /// One of its own chunk is best, since that read is a broadcast.
  void add_chunk(const Group& group, const Chunk& chunk, int any_column) {
    const int own = std::ranges::max(chunk);
    for (const int column : chunk) {
      const int read = column != vacant ? column : own != vacant ? own : any_column;
      const int row = boxes_.place[read] % slab_rows_;
      schedule_.offsets.push_back(static_cast<std::uint16_t>(8 * row + row % 8));
    }
    for (int i = 0; i < tiling_.panels * panel_rows; ++i) {
      for (const int column : chunk) {
        const bool present = column != vacant && i < std::ssize(group.rows);
        schedule_.fragments.push_back(present ? product_.at(group.rows[i], column) : 0);
      }
    }
  }

  const Product& product_;
  const Boxes& boxes_;
  const Tiling& tiling_;
  int slab_rows_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Product& product, const Boxes& boxes, const Layout& layout) {
  Scheduler scheduler(product, boxes, layout.tiling);
  for (const auto& groups : deal_groups(layout.groups, layout.tiling)) scheduler.add_warp(groups);
  return scheduler.take();
}

}  // namespace kiln::ptx::panel
