#include "ops/matmul/panel/schedule.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "numeric.hpp"
#include "tiles/stages.hpp"

namespace kiln::matmul::panel {
namespace {

/// Pads to what one copy moves, and returns the size.
int align(Bytes& bytes) {
  bytes.resize(round_up(bytes.size(), 16));
  return static_cast<int>(bytes.size());
}

/// Groups by pass, warp and place in the pass; spare slots are empty. The longest go first, each to
/// the least loaded warp that has room.
std::vector<Group> deal_groups(std::vector<Group> groups, const Tiling& t) {
  std::ranges::stable_sort(groups, std::greater(), [](const Group& g) { return g.columns.size(); });
  std::vector<Group> slots(static_cast<std::size_t>(t.passes) * t.row_warps * t.groups);
  std::vector<std::size_t> load(t.row_warps);
  std::vector<int> dealt(t.row_warps);
  for (Group& group : groups) {
    const auto warp = static_cast<int>(std::ranges::min_element(load) - load.begin());
    const int nth = dealt[warp]++;
    load[warp] += group.columns.size() + 2 * std::size_t{chunk_columns};
    if (dealt[warp] == t.passes * t.groups) load[warp] = SIZE_MAX;
    slots[(nth / t.groups * t.row_warps + warp) * t.groups + nth % t.groups] = std::move(group);
  }
  return slots;
}

class Scheduler {
 public:
  Scheduler(const Product& product, const Layout& layout)
      : product_(product),
        layout_(layout),
        g_(layout.geometry),
        boxes_(layout.boxes),
        t_(layout.tiling),
        slab_rows_(t_.slab_boxes * boxes_.rows),
        slots_(deal_groups(layout.groups, t_)),
        values_(layout.values) {}

  Schedule build() const {
    Schedule schedule;
    Bytes& resident = schedule.resident;
    for (const Group& group : slots_) append_rows(resident, layout_, group);
    schedule.values_at = align(resident);
    for (const double value : values_) append(resident, value);
    schedule.headers_at = align(resident);

    const int scripts = t_.passes * t_.slabs;
    if (t_.streamed) {
      std::vector<Bytes> separate(scripts, Bytes(round_up(header_bytes(), 8)));
      for (int script = 0; script < scripts; ++script) {
        write_script(separate[script], 0, script);
        schedule.script_bytes = std::max(schedule.script_bytes, align(separate[script]));
      }
      for (Bytes& script : separate) {
        script.resize(schedule.script_bytes);
        schedule.streamed.insert(schedule.streamed.end(), script.begin(), script.end());
      }
    } else {
      resident.resize(schedule.headers_at + round_up(scripts * header_bytes(), 8));
      for (int script = 0; script < scripts; ++script) {
        write_script(resident, schedule.headers_at + script * header_bytes(), script);
      }
      align(resident);
    }
    return schedule;
  }

 private:
  int header_bytes() const { return 4 * t_.row_warps * t_.groups; }

  /// Appends a script's chunks to `out`, and fills in its header there.
  void write_script(Bytes& out, int header_at, int script) const {
    const std::size_t in_pass = static_cast<std::size_t>(t_.row_warps) * t_.groups;
    for (const Group& group : std::span(slots_).subspan(script / t_.slabs * in_pass, in_pass)) {
      const std::vector<Chunk> chunks = cut_into_chunks(group, script % t_.slabs);
      const auto word =
          static_cast<std::uint32_t>(chunks.size() << Schedule::count_shift | out.size());
      std::memcpy(&out[std::exchange(header_at, header_at + 4)], &word, sizeof word);
      for (const Chunk& chunk : chunks) write_chunk(out, group, chunk);
    }
  }

  /// Gives each chunk one column of each bank class while they last. The rest then fill the gaps:
  /// a bank conflict costs less than another chunk.
  std::vector<Chunk> cut_into_chunks(const Group& group, int slab) const {
    std::array<std::vector<int>, chunk_columns> by_class;
    int count = 0;
    for (const int column : group.columns) {
      if (boxes_.place[column] / slab_rows_ != slab) continue;
      const int row = boxes_.place[column];
      by_class.at(layout_.pitch > 0 ? row % chunk_columns : bank_class(row)).push_back(column);
      ++count;
    }
    std::vector<Chunk> chunks(ceil_div(count, chunk_columns), {vacant, vacant, vacant, vacant});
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

  /// A vacant column has zeros, and reads another of its chunk's rows: that is a broadcast, and any
  /// other row could hold NaN. Fewer than four are vacant in all, so there always is one.
  void write_chunk(Bytes& out, const Group& group, const Chunk& chunk) const {
    for (const int column : chunk) {
      const int row =
          boxes_.place[column != vacant ? column : std::ranges::max(chunk)] % slab_rows_;
      append<std::uint16_t>(out, layout_.pitch > 0 ? row : g_.units * row + row % 8);
    }
    for (const double value : fragments_of(product_, layout_, group, chunk))
      write_value(out, value);
  }

  void write_value(Bytes& out, double value) const {
    if (t_.value_bytes == 8) return append(out, value);
    if (t_.value_bytes == 4) return append(out, static_cast<float>(value));
    const auto found =
        value == 0 ? values_.begin() : std::lower_bound(values_.begin() + 1, values_.end(), value);
    append(out, static_cast<std::uint16_t>(found - values_.begin()));
  }

  const Product& product_;
  const Layout& layout_;
  const Geometry& g_;
  const Boxes& boxes_;
  const Tiling& t_;
  int slab_rows_;
  std::vector<Group> slots_;
  const std::vector<double>& values_;
};

}  // namespace

Schedule make_schedule(const Product& product, const Layout& layout) {
  return Scheduler(product, layout).build();
}

void append_rows(Bytes& bytes, const Layout& layout, const Group& group) {
  for (int i = 0; i < layout.tiling.panels * layout.geometry.panel_rows; ++i) {
    const int row = layout.row_of(group, i);
    append<std::uint16_t>(bytes, row >= 0 ? row : Schedule::no_row);
  }
}

std::vector<double> fragments_of(const Product& product, const Layout& layout, const Group& group,
                                 const Chunk& chunk) {
  const Geometry& g = layout.geometry;
  std::vector<double> values;
  for (int panel = 0; panel < layout.tiling.panels; ++panel) {
    for (int thread = 0; thread < g.warp_size; ++thread) {
      const int row =
          layout.row_of(group, panel * g.panel_rows + tiles::start_of(g.core.b.column, thread));
      const int column = chunk.at(tiles::start_of(g.core.b.row, thread));
      values.push_back(column != vacant && row >= 0 ? product.at(row, column) : 0);
    }
  }
  return values;
}

}  // namespace kiln::matmul::panel
