// The portable feed: asynchronous copies, or loads and stores, and the block's own barrier.
//
// Producers and consumers run the same loops, and the whole block changes stage in one step. The
// producers wait for the next stage's copies; the barrier shows those to the consumers, and shows
// the producers that the last stage has been read; they then start to fill that one again.
#include <bit>

#include "ops/matmul/panel/generator.hpp"

namespace kiln::matmul::panel {
namespace {

class AsyncFeed final : public Feed {
 public:
  explicit AsyncFeed(ParameterReader& reader)
      : is_aligned_(reader.flag("aligned", true)), warps_(reader.get("producers", 4, 1, 8)) {}

  bool is_aligned() const override { return is_aligned_; }
  Boxes cover(const Product& product) const override { return cover_with_boxes(product, 8); }

  void amend(Wishes& wishes) const override {
    wishes.producer_warps = warps_;
    wishes.in_lockstep = true;
  }

  Pointer start(const Cargo& cargo) override {
    cargo_ = &cargo;
    Builder& k = cargo.k;
    const auto resident_bytes = static_cast<int>(cargo.schedule.resident.size());
    const auto shared = [&](const char* role, Scalar scalar, int count, int alignment = 16) {
      return Pointer(k.named(role, k.shared(scalar, count, alignment).address()));
    };
    state_.emplace(shared("slabs", Scalar::u8, stages() * cargo.layout.slab_bytes(), 128),
                   shared("scripts", Scalar::u8, stages() * cargo.schedule.script_bytes),
                   shared("tickets", Scalar::u32, tickets()),
                   k.named("producer", k.thread_index() - cargo.layout.consumers()),
                   k.variable("step", k.constant(Scalar::u32, 0)),
                   k.variable("stage", k.constant(Scalar::u32, 0)));
    const Pointer resident = shared("schedule", Scalar::u8, resident_bytes);

    k.stage("Load the schedule, and start to fill every stage.");
    k.when(!consumes(), [&] {
      tiles::load_block(k, resident, cargo.resident, resident_bytes, state_->producer, threads());
    });
    k.when(equal(state_->producer, 0), [&] { state_->tickets.store(k.block_index()); });
    k.await_predecessor();
    k.repeat(0, stages(), 1, [&](const Value&) { release(); });
    return resident;
  }

  Value consumes() const override { return cargo_->k.thread_index() < cargo_->layout.consumers(); }
  void wait() override {}
  Value tile() const override { return ticket(state_->step.get() - stages()).load(); }

  Pointer data() const override {
    return state_->data.advanced(state_->stage, cargo_->layout.slab_bytes());
  }

  Pointer script() const override {
    return state_->scripts.advanced(state_->stage, cargo_->schedule.script_bytes);
  }

  void release() override {
    Builder& k = cargo_->k;
    k.when(!consumes(), [&] { k.wait_for_copies(stages() - 2); });
    k.barrier();
    k.when(!consumes(), [&] { produce(); });
    state_->step += 1;
    const Value next = state_->stage.get() + 1;
    state_->stage = select(equal(next, stages()), 0, next);
  }

 private:
  struct State {
    Pointer data;
    Pointer scripts;
    Pointer tickets;  ///< Each step's tile. The first producer writes it in the step before.
    Value producer;
    Variable step;
    Variable stage;  ///< That the consumers have, and the next step fills.
  };

  int threads() const { return warps_ * cargo_->layout.geometry.warp_size; }
  int stages() const { return cargo_->layout.tiling.stages; }
  int tickets() const { return static_cast<int>(std::bit_ceil(stages() + 1U)); }
  Pointer ticket(const Value& step) const { return state_->tickets + step % tickets(); }

  /// The draw comes before the copies and its use after them, so that nobody waits for it.
  void produce() const {
    Builder& k = cargo_->k;
    k.stage("Refill the stage that was read last.");
    const Value step = state_->step;
    const Value tile = k.named("tile", ticket(step).load());
    const int turns = cargo_->layout.tiling.turns();
    const Value turn = step % turns;
    const Value is_first = equal(state_->producer, 0);
    const Value draws = is_first & (tile < cargo_->tiles) & equal(turn, turns - 1);

    const Variable drawn = k.variable("drawn", k.constant(Scalar::u32, 0));
    k.when(draws, [&] { drawn.set(cargo_->counter.atomic_add(1)); });
    k.when(tile < cargo_->tiles, [&] { fill(cargo_->slab(tile, turn)); });
    k.commit_copies();
    k.when(draws & equal(drawn, cargo_->tiles - 1), [&] { cargo_->counter.store(0); });
    k.when(is_first, [&] { ticket(step + 1).store(select(draws, drawn + k.block_count(), tile)); });
  }

  /// A producer takes one piece of a box's width, and copies it from each row. What lies past n, or
  /// past B's last row, is not copied: the first only reaches sums that are not stored, and the
  /// second is never read.
  void fill(const Slab& slab) const {
    Builder& k = cargo_->k;
    const Layout& layout = cargo_->layout;
    const int box_rows = layout.boxes.rows;
    const int strip_bytes = layout.geometry.strip_bytes();
    const int piece_bytes = is_aligned_ ? unit_bytes : cargo_->product.element_bytes();
    const int columns = piece_bytes / cargo_->product.element_bytes();
    const int pieces = cargo_->tile_columns() / columns;

    k.repeat(state_->producer, slab.box_count * pieces, threads(), [&](const Value& item) {
      const Value box = item / pieces;
      const Value byte = item % pieces * piece_bytes;
      const Value column = slab.first_column + item % pieces * columns;
      const Slab::Source source = slab.source_of(k, box);
      const Value rows = select(column < cargo_->frame.n(), rows_of(source.term) - source.row, 0);
      const View b = cargo_->frame.b_of_term(source.term).from(column);
      const Pointer strip = data()
                                .advanced(byte / strip_bytes, layout.strip_stride())
                                .advanced(box, std::int64_t{box_rows} * strip_bytes);
      const auto copy = [&](const Value& row, const Pointer& from) {
        const Pointer to = strip + row * strip_bytes + (byte % strip_bytes ^ row * unit_bytes);
        k.copy_async(to.as(from.element()), from, columns);
      };

      k.when(rows >= box_rows, [&] {
        for (int row = 0; row < box_rows; ++row)
          copy(k.constant(Scalar::u32, row), b.at({}, {source.row, row}).at);
      });
      k.when(rows < box_rows, [&] {
        k.repeat(0, rows, 1, [&](const Value& row) { copy(row, b[source.row + row]); });
      });
    });
    if (!slab.script) return;
    tiles::load_block(k, script(), *slab.script, cargo_->schedule.script_bytes, state_->producer,
                      threads());
  }

  Value rows_of(const Value& term) const {
    const Product& product = cargo_->product;
    Value rows = cargo_->k.constant(Scalar::u32, product.term_columns[0]);
    for (int t = 1; t < product.terms(); ++t)
      rows = select(equal(term, t), product.term_columns[t], rows);
    return rows;
  }

  bool is_aligned_;
  int warps_;
  const Cargo* cargo_ = nullptr;
  std::optional<State> state_;
};

}  // namespace
}  // namespace kiln::matmul::panel

std::unique_ptr<kiln::Generator> kiln::matmul::panel_async() {
  return panel::generator(
      [](ParameterReader& reader) { return std::make_unique<panel::AsyncFeed>(reader); });
}
