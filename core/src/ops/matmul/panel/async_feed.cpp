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

  void amend(Wishes& wishes, const Product& /*product*/) const override {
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
  void synchronize() override { cargo_->k.barrier(); }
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

  void fill(const Slab& slab) const {
    if (cargo_->layout.is_flat) {
      copy_tile(slab);
    } else if (cargo_->layout.pitch > 0) {
      copy_columns(slab);
    } else {
      copy_rows(slab);
    }
    if (!slab.script) return;
    tiles::load_block(cargo_->k, script(), *slab.script, cargo_->schedule.script_bytes,
                      state_->producer, threads());
  }

  /// The values in one copy, given whether B's layout keeps a unit together.
  int piece_values(bool is_together) const {
    return is_aligned_ && is_together ? unit_bytes / cargo_->product.element_bytes() : 1;
  }

  /// `for (i = first; i < end; i += step) copy(i)`, with a few in each turn of the loop.
  void in_batches(const Value& first, const Value& end, int step,
                  const std::function<void(const tiles::Index&)>& copy) const {
    constexpr int batch = 4;
    Builder& k = cargo_->k;
    k.repeat(first, end, batch * step, [&](const Value& i) {
      for (int more = 0; more < batch * step; more += step)
        k.when(more == 0 ? Value(true) : i + more < end, [&] { copy({i, more}); });
    });
  }

  void copy_tile(const Slab& slab) const {
    const int values = piece_values(true);
    const Pointer from = cargo_->frame.b_term(0).of({slab.first_column}, 0);
    const Pointer to = data().as(from.element());
    in_batches(state_->producer * values, slab.columns * cargo_->layout.pitch, threads() * values,
               [&](const tiles::Index& i) {
                 cargo_->k.copy_async(to + i.varying + i.fixed, from + i.varying + i.fixed, values);
               });
  }

  /// A warp's threads take neighbouring pieces of a column, and the warps share out the columns.
  void copy_columns(const Slab& slab) const {
    Builder& k = cargo_->k;
    const Product& product = cargo_->product;
    const Layout& layout = cargo_->layout;
    const int warp_size = layout.geometry.warp_size;
    const int values = piece_values(has_whole_units(product));
    const int box_rows = layout.boxes.rows;
    k.repeat(state_->producer % warp_size * values, slab.box_count * box_rows, warp_size * values,
             [&](const Value& place) {
               const Slab::Source source = slab.source_of(k, place / box_rows);
               const Value row = source.row + place % box_rows;
               const View b = cargo_->frame.b_of_term(source.term);
               const Pointer to = data().as(scalar_of(product.dtype)) + place;
               in_batches(
                   state_->producer / warp_size,
                   select(row < rows_of(source.term), slab.columns, 0), warps_,
                   [&](const tiles::Index& column) {
                     k.copy_async(
                         to.advanced(column.varying, layout.pitch) + column.fixed * layout.pitch,
                         b.of({slab.first_column + column.varying, column.fixed}, row), values);
                   });
             });
  }

  /// A producer takes one piece of a box's width, and copies it from each row. What lies past n, or
  /// past B's last row, is not copied: the first only reaches sums that are not stored, and the
  /// second is never read.
  void copy_rows(const Slab& slab) const {
    Builder& k = cargo_->k;
    const Layout& layout = cargo_->layout;
    const int box_rows = layout.boxes.rows;
    const int strip_bytes = layout.geometry.strip_bytes();
    const int columns = piece_values(cargo_->product.layout.b == Kind::interleaved);
    const int piece_bytes = columns * cargo_->product.element_bytes();
    const int pieces = cargo_->tile_columns() / columns;

    k.repeat(state_->producer, slab.box_count * pieces, threads(), [&](const Value& item) {
      const Value box = item / pieces;
      const Value byte = item % pieces * piece_bytes;
      const Value column = slab.first_column + item % pieces * columns;
      const Slab::Source source = slab.source_of(k, box);
      const Value rows = select(cargo_->frame.has(column), rows_of(source.term) - source.row, 0);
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
