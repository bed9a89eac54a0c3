// The panel kernel: any operator, sparse or dense, f64 or f32, on the f64 tensor cores.
// tiling.hpp defines its terms.
//
// Blocks are persistent, and take tiles of columns one after another. Producers stream each tile of
// B through a ring in shared memory, whole or in slabs. Each consumer warp owns some groups of rows
// and follows its part of the schedule: a chunk gathers four rows of the slab and multiplies them
// into the sums of each panel. The schedule is data, so the code is short. It lives in shared
// memory too, since a load that misses L1 would queue behind the whole stream of B. After a barrier
// for the ring's set-up and one for the schedule, only the ring's mbarriers hold a warp up.
#include "ptx/panel/kernel.hpp"

#include "numeric.hpp"
#include "ptx/architecture.hpp"
#include "ptx/async_copy.hpp"
#include "ptx/panel/accumulators.hpp"
#include "ptx/panel/schedule.hpp"

namespace kiln::ptx::panel {
namespace {

class PanelKernel {
 public:
  PanelKernel(const matmul::Product& product, const Target& target, const Boxes& boxes,
              const Layout& layout, Feed& feed, const KernelOptions& options)
      : product_(product),
        target_(target),
        boxes_(boxes),
        t_(layout.tiling),
        feed_(feed),
        options_(options),
        is_hopper_(parse_sm(target.architecture) >= 90),
        schedule_(make_schedule(product, boxes, layout)),
        k_("kiln_panel", consumers() + round_up(feed.threads(), warp_size)),
        frame_(k_, product),
        resident_table_(k_.pointer_parameter("resident", Scalar::u8)),
        script_table_(k_.pointer_parameter("scripts", Scalar::u8)),
        ring_(k_, t_.stages, t_.width() * strip_stride(), schedule_.script_bytes, is_hopper_),
        resident_(k_.shared(Scalar::u8, static_cast<int>(schedule_.resident.size()))),
        thread_(k_.thread_index()),
        lane_(thread_ % warp_size),
        tiles_((frame_.n() + (tile_columns() - 1)) / tile_columns()) {}

  Candidate build() {
    k_.fit_blocks_on_processor(t_.residents);
    feed_.declare(k_);
    if (options_.dynamic) counter_ = k_.pointer_parameter("counter", Scalar::u32);
    k_.when(equal(thread_, 0), [&] {
      ring_.initialise(feed_.threads(), consumers());
      feed_.publish_barriers(k_);
    });
    k_.barrier();

    const Value produces = thread_ >= consumers();
    k_.when(produces & (thread_ < consumers() + feed_.threads()), [&] { produce(); });
    k_.return_if(produces);
    consume();

    Candidate candidate = make_candidate(k_, product_, target_, options_.columns, tile_columns());
    candidate.tables = {std::move(schedule_.resident), std::move(schedule_.streamed)};
    return candidate;
  }

 private:
  int consumers() const { return t_.warps() * warp_size; }
  int strip_columns() const { return strip_bytes / product_.element_bytes(); }
  int tile_columns() const { return t_.width() * strip_columns(); }
  int strip_stride() const { return t_.slab_boxes * boxes_.rows * strip_bytes; }

  void produce() {
    if (target_.dependent_launch) k_.await_predecessor();
    const Variable next(k_.block_index());
    k_.loop([&] {
      const Value tile = next.get();
      k_.break_if(tile >= tiles_);
      k_.repeat(0, t_.holds_tile() ? 1 : t_.passes * t_.slabs, 1, [&](const Value& turn) {
        const Value first_box = turn % t_.slabs * t_.slab_boxes;
        Slab slab{&boxes_,      tile * tile_columns(),
                  first_box,    min(boxes_.count - first_box, t_.slab_boxes),
                  t_.width(),   strip_stride(),
                  std::nullopt, schedule_.script_bytes};
        if (t_.streamed) slab.script = script_table_.advanced(turn, schedule_.script_bytes);
        ring_.wait_until_empty();
        if (counter_) ring_.ticket().store(tile);
        feed_.fill(k_, frame_, ring_, thread_ - consumers(), slab);
        ring_.advance();
      });
      next.set((counter_ ? draw(*counter_) : tile) + k_.block_count());
    });
    if (counter_) {
      ring_.wait_until_empty();
      ring_.ticket().store(tiles_);
      k_.native("mbarrier.arrive.shared.b64 _, [{0}]", {}, {ring_.full_barrier()});
    }
    feed_.finish(k_);
  }

  /// There is one draw for each tile, so the last wraps the counter to zero for the next launch.
  Value draw(const Pointer& counter) {
    return k_.native("atom.global.inc.u32 {0}, [{1}], {2}", {{Scalar::u32}},
                     {counter.address(), tiles_ - 1})[0];
  }

  void consume() {
    copy_block_async(k_, resident_, resident_table_, static_cast<int>(schedule_.resident.size()),
                     thread_, consumers());
    async_loader().wait(k_);
    k_.native("bar.sync 1, {0}", {}, {consumers()});
    if (target_.dependent_launch) k_.await_predecessor();

    const Value warp = thread_ / warp_size;
    const Value row_warp = warp / t_.teams;
    const Value first_strip = warp % t_.teams * t_.strips;
    const Variable next(k_.block_index());
    k_.loop([&] {
      if (counter_) {
        ring_.wait_until_full();
        next.set(ring_.ticket().load());
      }
      const Value tile = next.get();
      k_.break_if(tile >= tiles_);
      next.set(tile + k_.block_count());
      k_.repeat(0, t_.passes, 1,
                [&](const Value& pass) { do_pass(tile, pass, row_warp, first_strip); });
    });
  }

  void do_pass(const Value& tile, const Value& pass, const Value& row_warp,
               const Value& first_strip) {
    const Value first_row = (pass * t_.row_warps + row_warp) * (t_.groups * t_.panels * panel_rows);
    const Output output{.frame = &frame_,
                        .rows = resident_.as(Scalar::u16) + (first_row + lane_ % 4 * 2),
                        .column = tile * tile_columns() + first_strip * strip_columns() +
                                  lane_ / 4 * (strip_columns() / 8),
                        .columns = options_.columns,
                        .hint = options_.hint};
    Accumulators sums(k_, product_, t_, is_hopper_);
    if (frame_.reads_c()) sums.load_c(output);

    k_.repeat(0, t_.slabs, 1, [&](const Value& slab) {
      ring_.wait_until_full();
      const Pointer strips = ring_.data().advanced(first_strip, strip_stride());
      const Pointer base = t_.streamed ? ring_.script() : resident_;
      const Value script = t_.streamed ? k_.constant(Scalar::u32, 0) : pass * t_.slabs + slab;
      const Pointer header = (base + (t_.streamed ? 0 : schedule_.headers_at)).as(Scalar::u32) +
                             (script * t_.row_warps + row_warp) * t_.groups;
      std::vector<Value> words;
      words.reserve(t_.groups);
      for (int group = 0; group < t_.groups; ++group) words.push_back((header + group).load());
      for (int group = 0; group < t_.groups; ++group) {
        const Pointer first = base + (words[group] & ((1 << Schedule::count_shift) - 1));
        multiply_all(sums, group, strips, first, words[group] >> Schedule::count_shift);
      }
      k_.when(pass >= (t_.holds_tile() ? t_.passes - 1 : 0), [&] {
        ring_.release();
        ring_.advance();
      });
    });
    sums.store(output);
  }

  /// Takes `unroll` chunks at a time, and then halves of that.
  void multiply_all(Accumulators& sums, int group, const Pointer& strips, const Pointer& first,
                    const Value& count) {
    const Variable cursor(first.address());
    const auto multiply_next = [&](int chunks) {
      const Pointer at(cursor.get());
      for (int i = 0; i < chunks; ++i) multiply(sums, group, strips, at + i * t_.chunk_bytes());
      cursor.set((at + chunks * t_.chunk_bytes()).address());
    };
    k_.repeat(0, count / t_.unroll, 1, [&](const Value&) { multiply_next(t_.unroll); });
    for (int chunks = t_.unroll / 2; chunks > 0; chunks /= 2) {
      k_.when(not_equal(count & chunks, 0), [&] { multiply_next(chunks); });
    }
  }

  void multiply(Accumulators& sums, int group, const Pointer& strips, const Pointer& chunk) {
    const Value offset = (chunk.as(Scalar::u16) + lane_ % 4).load();
    const Pointer unit =
        strips.advanced(offset ^ (lane_ / 4), 16).as(matmul::scalar_of(product_.dtype));
    std::vector<Value> a;
    a.reserve(t_.panels);
    for (int panel = 0; panel < t_.panels; ++panel)
      a.push_back(fragment(chunk + 2 * chunk_columns, panel));
    for (int strip = 0; strip < t_.strips; ++strip) {
      const Pointer from = unit + strip * strip_stride() / product_.element_bytes();
      const Value b = from.load(strip_columns() / 8).to(Scalar::f64);
      for (int panel = 0; panel < t_.panels; ++panel)
        sums.multiply(group, panel, strip, b, a[panel]);
    }
  }

  Value fragment(const Pointer& fragments, int panel) const {
    const Scalar stored = t_.indexed()          ? Scalar::u16
                          : t_.value_bytes == 4 ? Scalar::f32
                                                : Scalar::f64;
    const Value value = (fragments.as(stored) + lane_ + panel * warp_size).load();
    if (!t_.indexed()) return value.to(Scalar::f64);
    return ((resident_ + schedule_.values_at).as(Scalar::f64) + value).load();
  }

  const matmul::Product& product_;
  const Target& target_;
  const Boxes& boxes_;
  const Tiling& t_;
  Feed& feed_;
  KernelOptions options_;
  bool is_hopper_;
  Schedule schedule_;

  Builder k_;
  matmul::Frame frame_;
  Pointer resident_table_, script_table_;
  Ring ring_;
  Pointer resident_;
  Value thread_, lane_, tiles_;
  std::optional<Pointer> counter_;
};

}  // namespace

Candidate build_kernel(const matmul::Product& product, const Target& target, const Boxes& boxes,
                       const Layout& layout, Feed& feed, const KernelOptions& options) {
  return PanelKernel(product, target, boxes, layout, feed, options).build();
}

}  // namespace kiln::ptx::panel
