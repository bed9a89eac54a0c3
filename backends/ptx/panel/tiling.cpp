#include "ptx/panel/tiling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "fail.hpp"
#include "numeric.hpp"

namespace kiln::ptx::panel {
namespace {

using matmul::Group;
using matmul::Product;

constexpr int max_unroll = 4;
constexpr int max_groups = 8;
constexpr int max_stages = 8;
constexpr int schedulers = 4;

/// A clustering, as the model sees it.
struct Grouping {
  int panels;
  std::vector<Group> groups;
  std::array<double, max_unroll + 1> steps{};  // Of all groups, by unroll, if there is one slab.
  double columns = 0;                          // Of all groups.

  Grouping(const Product& product, int panels)
      : panels(panels),
        // Starting and storing a group cost about as much as two chunks.
        groups(cluster(product, panels * panel_rows,
                       [](int n) { return ceil_div(n, chunk_columns) + 2.0; })) {
    for (const Group& group : groups) {
      const auto count = static_cast<int>(group.columns.size());
      columns += count;
      for (int unroll = 1; unroll <= max_unroll; ++unroll)
        steps.at(unroll) += ceil_div(count, unroll * chunk_columns);
    }
  }

  int count() const { return static_cast<int>(groups.size()); }
  double work() const { return steps[1] * panels; }
};

std::vector<int> choices(std::optional<int> wish, std::vector<int> otherwise) {
  return wish ? std::vector{*wish} : std::move(otherwise);
}

class Model {
 public:
  Model(const Product& product, const Boxes& boxes, const Target& target, const Wishes& wishes)
      : product_(product),
        boxes_(boxes),
        wishes_(wishes),
        max_shared_((target.max_shared_bytes + 1024) / wishes.residents - 1024),
        unified_cache_(target.max_shared_bytes + 29 * 1024),
        strip_mmas_(8 / product.element_bytes()),
        bytes_per_column_(static_cast<double>(product.bytes_per_column())),
        distinct_(static_cast<int>(distinct_values(product).size())) {}

  Layout search() {
    double least_work = 0;
    for (const int panels : choices(wishes_.panels, {1, 2, 3, 4, 5, 6, 7, 8})) {
      const Grouping grouping(product_, panels);
      if (least_work == 0) least_work = grouping.work();
      const double best_before = best_.cycles;
      search(grouping);
      if (best_.cycles != best_before) best_.groups = grouping.groups;
      if (grouping.count() == 1 || grouping.work() > 2 * least_work) break;
    }
    if (best_.groups.empty()) refuse("no tiling fits the registers and shared memory");
    return std::move(best_);
  }

 private:
  void search(const Grouping& grouping) {
    Tiling t{.panels = grouping.panels, .residents = wishes_.residents};
    for (const int warps : choices(wishes_.warps, {8, 12, 16})) {
      for (const int teams : choices(wishes_.teams, {1, 2, 3, 4, 6, 8, 12, 16})) {
        if (warps % teams != 0 || warps / teams > grouping.count()) continue;
        t.teams = teams;
        t.row_warps = warps / teams;
        for (t.strips = 1; t.strips <= 8; ++t.strips) {
          if (wishes_.width.value_or(t.width()) == t.width()) search_memory(grouping, t);
        }
      }
    }
  }

  void search_memory(const Grouping& grouping, Tiling t) {
    // Shared memory is carved out of L1 in steps of 32 KB, and what is left caches fragments.
    for (const int ring_kb : choices(wishes_.ring_kb, {98, 130, 162, 194, 226})) {
      for (const int indexed : choices(wishes_.indexed, {0, 1})) {
        t.indexed = indexed == 1;
        if (t.indexed && distinct_ == 0) continue;
        const int ring = std::min(ring_kb * 1024 / t.residents, max_shared_) - 256 -
                         (t.indexed ? 8 * distinct_ : 0);
        if (!fit_ring(t, ring)) continue;
        for (t.unroll = 1; t.unroll <= max_unroll; ++t.unroll) {
          if (wishes_.unroll.value_or(t.unroll) != t.unroll || !fit_registers(grouping, t))
            continue;
          const double cycles = estimate(grouping, t);
          if (best_.cycles == 0 || cycles < best_.cycles) {
            best_.tiling = t;
            best_.cycles = cycles;
          }
        }
      }
    }
  }

  int box_bytes(const Tiling& t) const { return boxes_.rows * t.width() * strip_bytes; }

  /// Whole tiles if two fit, and else slabs.
  bool fit_ring(Tiling& t, int ring_bytes) const {
    const int fit = ring_bytes / box_bytes(t);
    const int at_least = wishes_.stages.value_or(fit >= 2 * boxes_.count() ? 2 : 3);
    if (fit < at_least) return false;
    t.slabs = ceil_div(boxes_.count(), fit / at_least);
    t.slab_boxes = ceil_div(boxes_.count(), t.slabs);
    t.stages = wishes_.stages.value_or(std::min(fit / t.slab_boxes, max_stages));
    return true;
  }

  bool fit_registers(const Grouping& grouping, Tiling& t) const {
    const int warps_each = ceil_div((t.warps() + wishes_.producer_warps) * t.residents, schedulers);
    const int limit = std::min(512 / warps_each / 8 * 8, 248);
    const int for_operands =
        (2 * t.panels + 1) * t.unroll + 4 * strip_mmas_ * std::min(t.strips, 2) + 4;
    const int for_addresses = 30;
    const int for_group = 8 * t.panels * t.strips * strip_mmas_;
    int fit = std::min((limit - for_operands - for_addresses) / for_group, max_groups);
    if (fit < 1) return false;

    // Several groups at once save reading slabs again, or put more loads of C in flight.
    if (t.slabs == 1 && product_.beta == 0) fit = 1;
    fit = std::min(fit, wishes_.groups.value_or(fit));
    const int each = ceil_div(grouping.count(), t.row_warps);
    t.passes = ceil_div(each, fit);
    t.groups = ceil_div(each, t.passes);
    return true;
  }

  /// Cycles for one column. Each unit that could be the limit gets a time, and a soft maximum
  /// joins them, since they never overlap perfectly. Rates are an H100's, for a multiprocessor.
  double estimate(const Grouping& grouping, const Tiling& t) const {
    const double groups = grouping.count();
    const double columns = t.width() * strip_bytes / product_.element_bytes();
    const double fill = grouping.columns / (groups * boxes_.count() * boxes_.rows);
    const bool cuts_evenly =
        fill > 0.9 && t.slab_boxes * boxes_.rows % (t.unroll * chunk_columns) == 0;
    const double steps =
        grouping.steps.at(t.unroll) + (cuts_evenly ? 0 : 0.5 * (t.slabs - 1) * groups);
    const double chunks = steps * t.unroll;
    const double busiest = ceil_div(grouping.count(), t.row_warps) / groups;  // One warp's share.
    const int chunk_mmas = t.panels * t.strips * strip_mmas_;

    const double fragment_bytes = chunks * (8 + t.panels * warp_size * (t.indexed ? 2 : 8));
    const double ring_bytes = t.stages * t.slab_boxes * box_bytes(t);
    const bool cached =
        fragment_bytes + 16 * 1024 <
        unified_cache_ - t.residents * round_up(static_cast<int>(ring_bytes), 32 * 1024);
    const double stream_bytes = columns * bytes_per_column_;
    const double reread_bytes = t.slabs > 1 ? (t.passes - 1.0) * boxes_.count() * box_bytes(t) : 0;

    const double memory = stream_bytes / 12.5;
    const double l2 =
        (stream_bytes + reread_bytes + (cached ? 0 : fragment_bytes * std::sqrt(t.teams))) / 24;
    const double imbalance = t.teams % schedulers == 0 ? 1 : busiest * t.row_warps;
    const double tensor = 4 * imbalance * chunks * t.teams * chunk_mmas;
    const double widen = strip_mmas_ > 1 ? 8 * chunks * t.width() : 0;
    const double l1 =
        chunks * t.teams * (1 + t.panels * (t.indexed ? 3 + 4 * fill : 2) + 4 * t.strips) +
        stream_bytes / 64;
    const double step_latency = std::max(16.0 * t.unroll * chunk_mmas + 60, cached ? 0.0 : 500.0);
    const double pass_latency = product_.beta != 0 ? 1200 : 150;
    const double warp =
        (busiest * steps * step_latency +
         t.passes * (pass_latency + t.groups * (80.0 * t.slabs + 60 * t.panels * t.strips))) /
        t.residents;

    double sum = 0;
    for (const double unit : {memory, l2, tensor, widen, l1, warp})
      sum += unit * unit * unit * unit;
    const double short_bursts = 1 + 0.12 / (t.width() * t.width()) + 0.02 / t.width();
    const double starved =
        1 + 0.02 * 65'536 / (t.residents * ring_bytes * (t.stages - 1) / t.stages);
    const double last_wave = 1 + 0.5 * t.residents * stream_bytes / 4e6;
    return std::sqrt(std::sqrt(sum)) * short_bursts * starved * last_wave / columns;
  }

  const Product& product_;
  const Boxes& boxes_;
  const Wishes& wishes_;
  int max_shared_;
  int unified_cache_;
  int strip_mmas_;
  double bytes_per_column_;
  int distinct_;
  Layout best_;
};

}  // namespace

Boxes cover_with_boxes(const Product& product, int rows) {
  Boxes boxes{.rows = rows, .place = std::vector(product.columns(), -1)};
  for (const int column : product.used_columns()) {
    const Product::Source source = product.source_of(column);
    if (boxes.starts.empty() || boxes.starts.back().term != source.term ||
        boxes.starts.back().row + rows <= source.row) {
      boxes.starts.push_back(source);
    }
    boxes.place[column] = (boxes.count() - 1) * rows + source.row - boxes.starts.back().row;
  }
  return boxes;
}

Layout choose_layout(const Product& product, const Boxes& boxes, const Target& target,
                     const Wishes& wishes) {
  return Model(product, boxes, target, wishes).search();
}

std::vector<double> distinct_values(const Product& product) {
  constexpr std::size_t limit = 2047;  // 16 KB of shared memory.
  std::set<double> seen;
  for (const double value : product.entry_values) {
    if (seen.insert(value).second && seen.size() > limit) return {};
  }
  std::vector<double> values{0};
  values.insert(values.end(), seen.begin(), seen.end());
  return values;
}

}  // namespace kiln::ptx::panel
