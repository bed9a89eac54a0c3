// The panel kernel: any operator, sparse or dense, f64 or f32, on the f64 matrix cores.
// tiling.hpp defines its terms.
//
// Blocks are persistent, and take tiles of columns one after another. A feed's producers stream
// each tile of B through stages in shared memory, whole or in slabs. Each consumer warp owns some
// groups of rows and follows its part of the schedule: a chunk gathers four rows of the slab and
// multiplies them into the sums of each panel. The schedule is data, so the code is short. It lives
// in shared memory too, since a load that misses L1 would queue behind the whole stream of B.
//
// Warps store their sums from registers, unless C is staged. Then they meet at two barriers for
// each tile: one shows that the last tile's C has left shared memory, and one that this tile's is
// whole.
#include "ops/matmul/panel/kernel.hpp"

#include "ops/matmul/panel/accumulators.hpp"

namespace kiln::matmul::panel {
namespace {

using tiles::start_of;

/// The consumers' side of the kernel.
class Consumer {
 public:
  Consumer(const Cargo& cargo, Feed& feed, int columns)
      : k_(cargo.k),
        cargo_(cargo),
        g_(cargo.layout.geometry),
        t_(cargo.layout.tiling),
        schedule_(cargo.schedule),
        feed_(feed),
        columns_(columns),
        resident_(feed.start(cargo)),
        lane_(k_.named("lane", k_.thread_index() % g_.warp_size)),
        // Producers that come this way only go through the motions, as the last consumer.
        warp_(k_.named("warp", min(k_.thread_index() / g_.warp_size, t_.warps() - 1))) {
    if (t_.stages_c) staged_c_ = k_.shared(scalar_of(cargo.product.dtype), tile_values());
  }

  void take_tiles() {
    k_.loop([&] {
      k_.stage("Take the next tile.");
      feed_.wait();
      const Value tile = k_.named("tile", feed_.tile());
      k_.break_if(tile >= cargo_.tiles);
      const auto do_passes = [&] {
        k_.repeat(0, t_.passes, 1,
                  [&](const Value& pass) { do_pass(tile, k_.named("pass", pass)); });
      };
      staged_c_ ? stage_c(tile, do_passes) : do_passes();
    });
  }

 private:
  int element_bytes() const { return cargo_.product.element_bytes(); }
  int unit_columns() const { return unit_bytes / element_bytes(); }
  Value row_warp() const { return warp_ / t_.teams; }
  Value first_strip() const { return warp_ % t_.teams * t_.strips; }

  int tile_values() const { return cargo_.tile_columns() * cargo_.product.rows(); }

  /// The consumers share out the tile's run of C in turn.
  void stage_c(const Value& tile, const std::function<void()>& compute) {
    const Frame& frame = cargo_.frame;
    const int lanes = feed_.is_aligned() ? unit_columns() : 1;
    const int stride = cargo_.layout.consumers() * lanes;
    const Value first = tile * cargo_.tile_columns();
    const Value mine = k_.thread_index() * lanes;
    const Value values =
        select(feed_.consumes(), min(frame.n() - first, cargo_.tile_columns()), 0) *
        cargo_.product.rows();
    std::vector<Place> places;
    for (int offset = 0; offset < tile_values(); offset += stride)
      places.push_back({frame.c().of({first}, 0) + mine + offset, mine + offset < values});
    const Tile old_c = frame.reads_c() ? frame.load_c(places, lanes, cargo_.hint) : Tile();

    compute();
    k_.stage("Store the tile's C.");
    feed_.synchronize();
    for (std::size_t i = 0; i < places.size(); ++i) {
      k_.when(places[i].exists, [&] {
        const Value sum = (staged_c_.value() + mine + i * stride).load(lanes);
        const auto old = old_c.empty() ? std::nullopt : std::optional(old_c[i]);
        places[i].at.store(frame.result(sum, old), cargo_.hint);
      });
    }
  }

  Output output_of(const Value& tile, const Value& pass) const {
    const Value first_row =
        (pass * t_.row_warps + row_warp()) * (t_.groups * t_.panels * g_.panel_rows);
    const Value within = first_strip() * (g_.units * unit_columns()) +
                         cargo_.layout.column_of(start_of(g_.core.d.row, lane_), 0, unit_columns());
    const Value column = tile * cargo_.tile_columns() + within;
    return {.frame = &cargo_.frame,
            .rows = resident_.as(Scalar::u16) + (first_row + start_of(g_.core.d.column, lane_)),
            // A producer's columns lie past n, so that it touches no part of C.
            .column = k_.named("column", select(feed_.consumes(), column, cargo_.frame.n())),
            .columns = columns_,
            .hint = cargo_.hint,
            .staged = staged_c_ ? std::optional(staged_c_->advanced(within, cargo_.product.rows()))
                                : std::nullopt};
  }

  void do_pass(const Value& tile, const Value& pass) {
    const Output output = output_of(tile, pass);
    Accumulators sums(k_, cargo_.product, cargo_.layout);
    if (cargo_.frame.reads_c() && !staged_c_) {
      k_.stage("Load the pass's part of C.");
      sums.load_c(output);
    }
    k_.repeat(0, t_.slabs, 1, [&](const Value& slab) {
      k_.stage("Contract a slab with the pass's rows of A.");
      feed_.wait();
      k_.when(feed_.consumes(), [&] { multiply_slab(sums, pass * t_.slabs + slab); });
      k_.when(pass >= (t_.holds_tile() ? t_.passes - 1 : 0), [&] { feed_.release(); });
    });
    k_.stage("Store the pass's part of C.");
    if (staged_c_) k_.when(equal(pass, 0), [&] { feed_.synchronize(); });
    sums.store(output);
  }

  void multiply_slab(Accumulators& sums, const Value& script) {
    const Pointer strips = feed_.data().advanced(first_strip(), cargo_.layout.strip_stride());
    const Pointer base = t_.streamed ? feed_.script() : resident_;
    const Pointer header =
        (base + (t_.streamed ? 0 : schedule_.headers_at)).as(Scalar::u32) +
        (t_.streamed ? row_warp() : script * t_.row_warps + row_warp()) * t_.groups;
    const Tile words =
        tiles::map(t_.groups, [&](std::size_t group) { return (header + group).load(); });
    for (int group = 0; group < t_.groups; ++group) {
      const Pointer first = base + (words[group] & ((1 << Schedule::count_shift) - 1));
      multiply_all(sums, group, strips, first, words[group] >> Schedule::count_shift);
    }
  }

  /// Takes `unroll` chunks at a time, and then halves of that.
  void multiply_all(Accumulators& sums, int group, const Pointer& strips, const Pointer& first,
                    const Value& count) {
    const Variable cursor = k_.variable("chunk", first.address());
    const auto multiply_next = [&](int chunks) {
      const Pointer at(cursor.get());
      for (int i = 0; i < chunks; ++i) multiply(sums, group, strips, at + i * t_.chunk_bytes(g_));
      cursor.set((at + chunks * t_.chunk_bytes(g_)).address());
    };
    k_.repeat(0, count / t_.unroll, 1, [&](const Value&) { multiply_next(t_.unroll); });
    for (int chunks = t_.unroll / 2; chunks > 0; chunks /= 2) {
      k_.when(not_equal(count & chunks, 0), [&] { multiply_next(chunks); });
    }
  }

  void multiply(Accumulators& sums, int group, const Pointer& strips, const Pointer& chunk) {
    const Value offset = (chunk.as(Scalar::u16) + start_of(g_.core.a.column, lane_)).load();
    const Tile a = tiles::map(t_.panels, [&](std::size_t panel) {
      return k_.named("a", fragment(chunk + 2 * chunk_columns, panel));
    });
    for (int strip = 0; strip < t_.strips; ++strip) {
      const Value b = k_.named("b", load_unit(strips, strip, offset).to(Scalar::f64));
      for (int panel = 0; panel < t_.panels; ++panel)
        sums.multiply(group, panel, strip, b, a[panel]);
    }
  }

  /// The thread's unit of the row at `offset`.
  Value load_unit(const Pointer& strips, int strip, const Value& offset) const {
    const Layout& layout = cargo_.layout;
    const Scalar real = scalar_of(cargo_.product.dtype);
    const Value unit = start_of(g_.core.a.row, lane_);
    const int to_strip = strip * layout.strip_stride() / element_bytes();
    if (layout.pitch == 0)
      return (strips.advanced(offset ^ unit, unit_bytes).as(real) + to_strip).load(unit_columns());

    const Pointer first =
        strips.as(real).advanced(layout.column_of(unit, 0, unit_columns()), layout.pitch) + offset;
    return pack(tiles::map(unit_columns(), [&](std::size_t i) {
      const int column = layout.column_of(0, static_cast<int>(i), unit_columns());
      return (first + (to_strip + column * layout.pitch)).load();
    }));
  }

  Value fragment(const Pointer& fragments, std::size_t panel) const {
    const Scalar stored = t_.indexed()          ? Scalar::u16
                          : t_.value_bytes == 4 ? Scalar::f32
                                                : Scalar::f64;
    const Value value = (fragments.as(stored) + lane_ + panel * g_.warp_size).load();
    if (!t_.indexed()) return value.to(Scalar::f64);
    return ((resident_ + schedule_.values_at).as(Scalar::f64) + value).load();
  }

  Builder& k_;
  const Cargo& cargo_;
  const Geometry& g_;
  const Tiling& t_;
  const Schedule& schedule_;
  Feed& feed_;
  int columns_;  // Of C, in one access.
  Pointer resident_;
  Value lane_;
  Value warp_;
  std::optional<Pointer> staged_c_;
};

}  // namespace

Candidate build_kernel(const Product& product, const Target& target, const Layout& layout,
                       Feed& feed, int producer_warps, Cache hint) {
  Schedule schedule = make_schedule(product, layout);
  Builder k("kiln_panel", layout.consumers() + producer_warps * layout.geometry.warp_size);
  k.fit_blocks_on_processor(layout.tiling.residents);
  k.keep_loops_rolled();
  // A strip then lies in one matrix of a batch, so that a feed can copy it whole.
  const int strip_columns = layout.geometry.strip_bytes() / product.element_bytes();
  const Frame frame(k, product, product.layout.b == Kind::interleaved ? strip_columns : 1);
  Cargo cargo{k,
              target,
              product,
              layout,
              schedule,
              frame,
              k.pointer_parameter("resident", Scalar::u8),
              k.pointer_parameter("scripts", Scalar::u8),
              k.pointer_parameter("counter", Scalar::u32),
              0,
              hint};
  cargo.tiles = k.named("tiles", (frame.n() + (cargo.tile_columns() - 1)) / cargo.tile_columns());

  const int columns = feed.is_aligned() ? unit_bytes / product.element_bytes() : 1;
  const bool stores_units = product.layout.c == Kind::interleaved && layout.pitch == 0;
  Consumer(cargo, feed, stores_units ? columns : 1).take_tiles();

  Candidate candidate = make_candidate(k, product, target, columns, cargo.tile_columns());
  candidate.tables = {std::move(schedule.resident), std::move(schedule.streamed)};
  return candidate;
}

}  // namespace kiln::matmul::panel
