#include "ops/matmul/panel/model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_set>

#include "fail.hpp"
#include "numeric.hpp"

namespace kiln::matmul::panel {
namespace {

constexpr int max_groups = 8;
constexpr int max_stages = 8;
constexpr int schedulers = 4;

std::vector<Group> groups_of(const Product& product, int rows, bool stages_c) {
  // Starting and storing a group cost about as much as two chunks.
  const auto cost = [](int columns) { return ceil_div(columns, chunk_columns) + 2.0; };
  return is_transposed(product.layout.c) && !stages_c
             ? cluster_runs(product, sector_bytes / product.element_bytes(), rows, cost)
             : cluster(product, rows, cost);
}

/// A clustering of the rows, and the chunks that it makes.
class Grouping {
 public:
  struct Chunks {
    int total = 0;
    int most_in_slab = 0;  // Of one group.
  };

  Grouping(const Product& product, const Boxes& boxes, int rows, bool stages_c)
      : boxes_(boxes), groups_(groups_of(product, rows, stages_c)) {
    for (const Group& group : groups_) {
      std::vector<int>& before = columns_before_.emplace_back(boxes.count + 1);
      for (const int column : group.columns) ++before[boxes.place[column] / boxes.rows + 1];
      std::partial_sum(before.begin(), before.end(), before.begin());
    }
  }

  const std::vector<Group>& groups() const { return groups_; }
  int count() const { return static_cast<int>(groups_.size()); }

  Chunks chunks(int slab_boxes) {
    const auto [known, is_new] = chunks_.try_emplace(slab_boxes);
    Chunks& chunks = known->second;
    if (!is_new) return chunks;
    for (const std::vector<int>& before : columns_before_) {
      for (int box = 0; box < boxes_.count; box += slab_boxes) {
        const int columns = before[std::min(box + slab_boxes, boxes_.count)] - before[box];
        chunks.total += ceil_div(columns, chunk_columns);
        chunks.most_in_slab = std::max(chunks.most_in_slab, ceil_div(columns, chunk_columns));
      }
    }
    return chunks;
  }

 private:
  const Boxes& boxes_;
  std::vector<Group> groups_;
  std::vector<std::vector<int>> columns_before_;  // By group and box.
  std::map<int, Chunks> chunks_;
};

/// Empty if there are too many for an indexed kernel.
std::vector<double> distinct_values(const Product& product) {
  constexpr std::size_t limit = 8191;  // 64 KB of shared memory.
  std::unordered_set<double> seen;
  for (const double value : product.entry_values) {
    if (seen.insert(value).second && seen.size() > limit) return {};
  }
  std::vector<double> values{0};
  values.insert(values.end(), seen.begin(), seen.end());
  std::sort(values.begin() + 1, values.end());
  return values;
}

std::vector<int> choices(std::optional<int> wish, std::vector<int> otherwise) {
  return wish ? std::vector{*wish} : std::move(otherwise);
}

class Model {
 public:
  Model(const Product& product, const Boxes& boxes, const Target& target, const Wishes& wishes)
      : product_(product),
        boxes_(boxes),
        wishes_(wishes),
        best_{Geometry(target), boxes},
        g_(best_.geometry),
        // The driver takes 1 KB for each block, and barriers and alignment take under another.
        max_shared_((target.max_shared_bytes + 1024) / wishes.residents - 2048),
        max_warps_(target.max_threads / g_.warp_size - wishes.producer_warps),
        strip_mmas_(8 / product.element_bytes()),
        bytes_per_column_(static_cast<double>(product.bytes_per_column())),
        values_(distinct_values(product)) {}

  Layout search() {
    int least_work = 0;
    for (const int panels : choices(wishes_.panels, {1, 2, 3, 4, 5, 6, 7, 8})) {
      Grouping grouping(product_, boxes_, panels * g_.panel_rows, wishes_.stages_c);
      const double before = best_cycles_;
      search_warps(grouping, {.panels = panels,
                              .unroll = wishes_.unroll,
                              .residents = wishes_.residents,
                              .stages_c = wishes_.stages_c});
      if (best_cycles_ < before) best_.groups = grouping.groups();

      const int work = panels * grouping.chunks(boxes_.count).total;
      if (least_work == 0) least_work = work;
      if (grouping.count() == 1 || work > 2 * least_work) break;
    }
    if (best_.groups.empty()) refuse("no tiling fits the registers and shared memory");
    if (best_.tiling.indexed()) best_.values = std::move(values_);
    return std::move(best_);
  }

 private:
  void search_warps(Grouping& grouping, Tiling t) {
    for (const int warps : choices(wishes_.warps, {8, 11, 12, 15, 16})) {
      if (warps > max_warps_) continue;
      for (const int teams : {1, 2, 3, 4, 5, 6, 8, 12, 16}) {
        if (warps % teams != 0 || warps / teams > grouping.count()) continue;
        t.teams = teams;
        t.row_warps = warps / teams;
        for (t.strips = 1; t.strips <= 8 && groups_that_fit(t) > 0; ++t.strips) {
          if (wishes_.width.value_or(t.width()) == t.width()) search_memory(grouping, t);
        }
      }
    }
  }

  void search_memory(Grouping& grouping, Tiling t) {
    for (const int value_bytes : {8, 4, 2}) {
      t.value_bytes = value_bytes;
      if (wishes_.value_bytes.value_or(value_bytes) != value_bytes) continue;
      if (t.indexed() ? values_.empty() : value_bytes < product_.element_bytes()) continue;
      for (const bool streamed : {false, true}) {
        t.streamed = streamed;
        if (wishes_.streamed.value_or(streamed) != static_cast<int>(streamed)) continue;
        const int most_slabs = wishes_.needs_whole_tiles ? 1 : boxes_.count;
        for (int slabs = 1; slabs <= most_slabs; slabs += 1 + slabs / 6) {
          t.slab_boxes = ceil_div(boxes_.count, slabs);
          t.slabs = ceil_div(boxes_.count, t.slab_boxes);
          if (t.slabs < slabs && slabs <= 6) continue;
          if (consider(grouping, t) >= 4) break;  // Smaller slabs would only add overhead.
        }
      }
    }
  }

  int groups_that_fit(const Tiling& t) const {
    const int warps_each = ceil_div((t.warps() + wishes_.producer_warps) * t.residents, schedulers);
    const int limit = std::min(512 / warps_each / 8 * 8, 248);
    const int unit_registers = 4 * g_.panel_rows * g_.units / g_.warp_size;  // In f64, for a panel.
    const int for_operands = 4 * t.panels + 4 * strip_mmas_ * std::min(t.strips, 2) + 4;
    const int for_addresses = product_.beta == 0 ? 26 : 32;
    return std::min(
        (limit - for_operands - for_addresses) /
            (unit_registers * t.panels * t.strips * (strip_mmas_ + (product_.beta != 0 ? 1 : 0))),
        max_groups);
  }

  /// Completes a tiling, and keeps it if it is the best so far. Returns how many stages would fit.
  int consider(Grouping& grouping, Tiling t) {
    // Several groups at once save reading slabs again, or put more loads of C in flight.
    const int at_once = t.holds_tile() && product_.beta == 0 ? 1 : groups_that_fit(t);
    const int each = ceil_div(grouping.count(), t.row_warps);
    t.passes = ceil_div(each, at_once);
    t.groups = ceil_div(each, t.passes);

    const Grouping::Chunks chunks = grouping.chunks(t.slab_boxes);
    const std::int64_t slots = t.row_warps * t.groups;
    const int padding = is_transposed(product_.layout.b) ? column_padding : 0;
    const std::int64_t slab_bytes =
        (t.slab_boxes * boxes_.rows + padding) * t.width() * g_.strip_bytes();
    const std::int64_t script_bytes =
        t.streamed ? round_up(slots * (4 + chunks.most_in_slab * t.chunk_bytes(g_)), 16) : 0;
    std::int64_t fixed = slots * t.passes * t.panels * g_.panel_rows * 2 +
                         (t.indexed() ? 8 * std::ssize(values_) : 0);
    if (!t.streamed)
      fixed += 4 * slots * t.passes * t.slabs + std::int64_t{chunks.total} * t.chunk_bytes(g_);

    const int tile_c_bytes = t.stages_c ? product_.rows() * t.width() * g_.strip_bytes() : 0;
    // The whole tile's old C waits in registers, and `groups_that_fit` left room for one pass's.
    if (t.stages_c && product_.beta != 0 && t.passes > 1) return max_stages;

    const std::int64_t for_ring = std::min<std::int64_t>(max_shared_ - fixed - tile_c_bytes,
                                                         1024 * wishes_.ring_kb.value_or(1024));
    const auto fit = static_cast<int>(for_ring / (slab_bytes + script_bytes));
    // Enough to keep 64 KB on its way, beside the stage in use.
    const auto enough = static_cast<int>(std::min<std::int64_t>(
        1 + ceil_div<std::int64_t>(65'536 / t.residents, slab_bytes), max_stages));
    const int wanted = std::max(enough, t.holds_tile() ? 2 : 3) + (wishes_.in_lockstep ? 1 : 0);
    t.stages = wishes_.stages.value_or(std::min(fit, wanted));
    if (t.stages < 2 || t.stages > fit) return fit;

    const double cycles =
        estimate(t, grouping.count(), chunks.total, static_cast<double>(slab_bytes),
                 static_cast<double>(script_bytes), static_cast<double>(fixed));
    if (cycles < best_cycles_) {
      best_.tiling = t;
      best_cycles_ = cycles;
    }
    return fit;
  }

  /// Cycles for one column. Each unit that could be the limit gets a time, and a soft maximum
  /// joins them, since they never overlap perfectly. Rates are an H100's, for a multiprocessor.
  double estimate(const Tiling& t, int groups, double chunks, double slab_bytes,
                  double script_bytes, double fixed_bytes) const {
    const int columns = t.width() * g_.strip_bytes() / product_.element_bytes();
    const double busiest =
        static_cast<double>(ceil_div(groups, t.row_warps)) / groups;  // One warp's share.
    const double fill = product_.nonzeros() / (chunks * t.panels * g_.warp_size);
    const int chunk_mmas = t.panels * t.strips * strip_mmas_;
    const double turns = t.turns();
    const double stream_bytes = columns * bytes_per_column_;
    const double extra_bytes = (turns - t.slabs) * slab_bytes + turns * script_bytes;

    const double memory = stream_bytes / 12;
    const double l2 = (stream_bytes + extra_bytes) / 22;
    const double imbalance =
        t.teams % schedulers == 0 ? 1 : busiest * round_up(t.warps(), schedulers) / t.teams;
    const double tensor = 4 * imbalance * chunks * t.teams * chunk_mmas;
    const double widen =
        strip_mmas_ == 1
            ? 0
            : chunks * t.teams * (8 * t.strips + (t.value_bytes == 4 ? 2 * t.panels : 0));
    const double lookups = t.indexed() ? 3 + 4 * fill * std::min(std::ssize(values_) / 64.0, 1.0)
                                       : t.value_bytes / 4.0;
    const double shared = chunks * t.teams * (1 + t.panels * lookups + 4 * t.strips) +
                          (stream_bytes + extra_bytes) / 100;
    const double pass_latency = product_.beta == 0 ? 150 : 600;
    const double warp = (busiest * chunks * (16.0 * chunk_mmas + 100.0 / t.unroll) +
                         t.passes * (pass_latency + 60.0 * t.slabs +
                                     t.groups * (120.0 * t.slabs + 60 * t.panels * t.strips))) /
                        t.residents;

    double sum = 0;
    for (const double unit : {memory, l2, tensor, widen, shared, warp})
      sum += unit * unit * unit * unit;
    const double short_bursts =
        product_.transposed() == 2 ? 1 + 0.01 * (t.slabs - 1) : 1 + 0.08 / (t.width() * t.width());
    const double starved = 1 + 0.01 * 65'536 / (t.residents * slab_bytes * (t.stages - 1)) +
                           (t.stages == 2 && (wishes_.in_lockstep || !t.holds_tile()) ? 0.05 : 0);
    const double ends = 1 + t.residents * (0.8 * stream_bytes + 0.3 * fixed_bytes) / 4e6;
    return std::sqrt(std::sqrt(sum)) * short_bursts * starved * ends / columns;
  }

  const Product& product_;
  const Boxes& boxes_;
  const Wishes& wishes_;
  Layout best_;
  const Geometry& g_;
  int max_shared_;
  int max_warps_;
  int strip_mmas_;
  double bytes_per_column_;
  std::vector<double> values_;
  double best_cycles_ = HUGE_VAL;
};

}  // namespace

Layout choose_layout(const Product& product, const Boxes& boxes, const Target& target,
                     const Wishes& wishes) {
  return Model(product, boxes, target, wishes).search();
}

}  // namespace kiln::matmul::panel
