// The panel kernel: any operator, sparse or dense, f64 or f32, on the f64 tensor cores.
// tiling.hpp defines its terms.
//
// Blocks are persistent, and take tiles of columns one after another. Producers stream each tile of
// B through a ring in shared memory, whole or in slabs. Each consumer warp owns some groups of rows
// and walks its schedule: a chunk gathers four rows of the slab and multiplies them into the sums
// of each panel. The schedule is data, read through L1 one step ahead of its use, so the code is
// short. After one barrier at the start, only the ring's mbarriers hold a warp up.
#include "ptx/panel/kernel.hpp"

#include <algorithm>

#include "numeric.hpp"
#include "ptx/architecture.hpp"
#include "ptx/panel/accumulators.hpp"
#include "ptx/panel/schedule.hpp"

namespace kiln::ptx::panel {
namespace {

Value read(const Pointer& table) { return table.load(1, Cache::read_only); }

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
        values_(t_.indexed ? distinct_values(product) : std::vector<double>{}),
        k_("kiln_panel", consumers() + round_up(feed.threads(), warp_size)),
        frame_(k_, product),
        box_starts_(table("box_starts", Scalar::u32, box_starts())),
        first_step_(table("first_step", Scalar::u32, schedule_.first_step)),
        step_counts_(table("step_counts", Scalar::u16, schedule_.step_counts)),
        offsets_(table("offsets", Scalar::u16, schedule_.offsets)),
        c_rows_(table("c_rows", Scalar::u16, schedule_.c_rows)),
        fragments_(t_.indexed ? table("fragments", Scalar::u16, indices())
                              : table("fragments", Scalar::f64, schedule_.fragments)),
        ring_(k_, t_.stages, t_.width() * strip_stride(), is_hopper_),
        thread_(k_.thread_index()),
        lane_(thread_ % warp_size),
        tiles_((frame_.n() + (tile_columns() - 1)) / tile_columns()) {}

  Candidate build() {
    k_.fit_blocks_on_processor(t_.residents);
    if (t_.indexed) share_values();
    feed_.declare(k_);
    if (options_.dynamic) counter_ = k_.pointer_parameter("counter", Scalar::u32);
    k_.when(equal(thread_, 0), [&] {
      ring_.initialise(feed_.threads(), t_.warps());
      feed_.publish_barriers(k_);
    });
    k_.barrier();
    if (target_.dependent_launch) k_.await_predecessor();

    const Value produces = thread_ >= consumers();
    k_.when(produces & (thread_ < consumers() + feed_.threads()), [&] { produce(); });
    k_.return_if(produces);
    consume();

    Candidate candidate = make_candidate(k_, product_, target_, options_.columns, tile_columns());
    candidate.tables = std::move(uploads_);
    return candidate;
  }

 private:
  /// The operands of the step that a warp does next.
  struct Step {
    std::vector<Variable> offsets;    // By chunk.
    std::vector<Variable> fragments;  // By chunk and panel.
  };

  int consumers() const { return t_.warps() * warp_size; }
  int strip_columns() const { return strip_bytes / product_.element_bytes(); }
  int tile_columns() const { return t_.width() * strip_columns(); }
  int strip_stride() const { return t_.slab_boxes * boxes_.rows * strip_bytes; }

  template <class T>
  Pointer table(const char* name, Scalar element, const std::vector<T>& items) {
    uploads_.push_back(bytes_of(std::span(items)));
    return k_.pointer_parameter(name, element);
  }

  std::vector<std::uint32_t> box_starts() const {
    std::vector<std::uint32_t> codes;
    codes.reserve(boxes_.starts.size());
    for (const auto [term, row] : boxes_.starts) codes.push_back(term << Slab::term_shift | row);
    return codes;
  }

  std::vector<std::uint16_t> indices() const {
    std::vector<std::uint16_t> all;
    all.reserve(schedule_.fragments.size());
    for (const double value : schedule_.fragments) {
      const auto found = value == 0 ? values_.begin()
                                    : std::lower_bound(values_.begin() + 1, values_.end(), value);
      all.push_back(static_cast<std::uint16_t>(found - values_.begin()));
    }
    return all;
  }

  void share_values() {
    const Pointer values = table("values", Scalar::f64, values_);
    const Pointer shared = k_.shared(Scalar::f64, static_cast<int>(values_.size()));
    k_.repeat(thread_, values_.size(), k_.threads(),
              [&](const Value& i) { (shared + i).store(read(values + i)); });
    shared_values_ = shared;
  }

  void produce() {
    const Variable next(k_.block_index());
    k_.loop([&] {
      const Value tile = next.get();
      k_.break_if(tile >= tiles_);
      next.set((counter_ ? draw(*counter_) : tile) + k_.block_count());

      // A whole tile stays in its stage for all passes; slabs come round again for each.
      k_.repeat(0, t_.slabs > 1 ? t_.passes * t_.slabs : 1, 1, [&](const Value& turn) {
        const Value first_box = turn % t_.slabs * t_.slab_boxes;
        ring_.wait_until_empty();
        if (counter_) ring_.ticket().store(tile);
        feed_.fill(k_, frame_, ring_, thread_ - consumers(),
                   {tile * tile_columns(), box_starts_ + first_box,
                    min(boxes_.count() - first_box, t_.slab_boxes), boxes_.rows, t_.width(),
                    strip_stride()});
        ring_.advance();
      });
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
    const Value warp = thread_ / warp_size;
    const Value row_warp = warp / t_.teams;
    const Value first_strip = warp % t_.teams * t_.strips;
    const Value first_step = read(first_step_ + row_warp);
    Step step;
    for (int chunk = 0; chunk < t_.unroll; ++chunk) {
      step.offsets.emplace_back(read_offset(first_step, chunk));
      for (int panel = 0; panel < t_.panels; ++panel) {
        step.fragments.emplace_back(read_fragment(first_step, chunk, panel));
      }
    }

    const Variable next(k_.block_index());
    k_.loop([&] {
      if (counter_) {
        ring_.wait_until_full();
        next.set(ring_.ticket().load());
      }
      const Value tile = next.get();
      k_.break_if(tile >= tiles_);
      next.set(tile + k_.block_count());

      const Value column =
          tile * tile_columns() + first_strip * strip_columns() + lane_ / 4 * (strip_columns() / 8);
      const Variable cursor(first_step);
      k_.repeat(0, t_.passes, 1, [&](const Value& pass) {
        const Value slot = row_warp * t_.passes + pass;
        const Output output{&frame_,
                            c_rows_.advanced(slot, std::int64_t{t_.groups} * t_.panels * panel_rows)
                                .advanced(lane_ % 4, 2),
                            column, options_.columns, options_.hint};
        Accumulators sums(k_, product_, t_, is_hopper_);
        const bool early = options_.early_c && frame_.can_start_from_c();
        if (frame_.reads_c()) early ? sums.start_from_c(output) : sums.prefetch_c(output);

        k_.repeat(0, t_.slabs, 1, [&](const Value& slab) {
          const Pointer counts = step_counts_.advanced(slot * t_.slabs + slab, t_.groups);
          std::vector<Value> steps;
          for (int group = 0; group < t_.groups; ++group) steps.push_back(read(counts + group));
          ring_.wait_until_full();
          const Pointer strips = ring_.data().advanced(first_strip, strip_stride());
          for (int group = 0; group < t_.groups; ++group) {
            k_.repeat(0, steps[group], 1, [&](const Value&) {
              cursor.set(cursor.get() + 1);
              multiply(sums, group, strips, step, cursor.get());
            });
          }
          k_.when(pass >= (t_.slabs > 1 ? 0 : t_.passes - 1), [&] {
            ring_.release(lane_);
            ring_.advance();
          });
        });
        sums.store(output, frame_.reads_c() && !early);
      });
    });
  }

  Value read_offset(const Value& step, int chunk) const {
    return read((offsets_ + lane_ % 4).advanced(step, std::int64_t{t_.unroll} * chunk_columns) +
                chunk * chunk_columns);
  }

  Value read_fragment(const Value& step, int chunk, int panel) const {
    const Pointer first =
        (fragments_ + lane_).advanced(step, std::int64_t{t_.unroll} * t_.panels * warp_size);
    return read(first + (chunk * t_.panels + panel) * warp_size);
  }

  /// Does one step, and replaces each of its operands by the next step's once it has been used.
  void multiply(Accumulators& sums, int group, const Pointer& strips, const Step& step,
                const Value& next) {
    const Scalar element = matmul::scalar_of(product_.dtype);
    for (int chunk = 0; chunk < t_.unroll; ++chunk) {
      const Pointer unit = strips.advanced(step.offsets[chunk].get() ^ (lane_ / 4), 16).as(element);
      step.offsets[chunk].set(read_offset(next, chunk));

      const auto fragments =
          std::span(step.fragments).subspan(static_cast<std::size_t>(chunk) * t_.panels, t_.panels);
      std::vector<Value> a;
      for (const Variable& f : fragments)
        a.push_back(shared_values_ ? (*shared_values_ + f.get()).load() : f.get());
      for (int strip = 0; strip < t_.strips; ++strip) {
        const Pointer from = unit + strip * strip_stride() / product_.element_bytes();
        const Value b = from.load(strip_columns() / 8).to(Scalar::f64);
        for (int panel = 0; panel < t_.panels; ++panel)
          sums.multiply(group, panel, strip, b, a[panel]);
      }
      for (int panel = 0; panel < t_.panels; ++panel)
        fragments[panel].set(read_fragment(next, chunk, panel));
    }
  }

  const matmul::Product& product_;
  const Target& target_;
  const Boxes& boxes_;
  const Tiling& t_;
  Feed& feed_;
  KernelOptions options_;
  bool is_hopper_;
  Schedule schedule_;
  std::vector<double> values_;
  std::vector<Bytes> uploads_;

  Builder k_;
  matmul::Frame frame_;
  Pointer box_starts_, first_step_, step_counts_, offsets_, c_rows_, fragments_;
  Ring ring_;
  Value thread_, lane_, tiles_;
  std::optional<Pointer> shared_values_;
  std::optional<Pointer> counter_;
};

}  // namespace

Candidate build_kernel(const matmul::Product& product, const Target& target, const Boxes& boxes,
                       const Layout& layout, Feed& feed, const KernelOptions& options) {
  return PanelKernel(product, target, boxes, layout, feed, options).build();
}

}  // namespace kiln::ptx::panel
