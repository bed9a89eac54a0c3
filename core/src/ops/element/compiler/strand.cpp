// A strand is written from its ends: its stores, the fields that later stages need, and the
// products that must be fed. Each asks for its values a slot at a time, and a value is computed
// when it is first asked for. So few are alive at once, whatever the order in which the user wrote
// them.
#include "ops/element/compiler/strand.hpp"

#include <algorithm>

#include "ops/element/compiler/core_products.hpp"
#include "ops/element/compiler/line_products.hpp"
#include "ops/element/compiler/pointwise.hpp"

namespace kiln::element::compiler {
namespace {

/// The ends that need no fed product's result, or only those that earlier waves have fed.
struct Wave {
  Indices stores{};  ///< Steps.
  Indices leaving{};
  Indices fed{};
  int slots = 0;
};

class StrandWriter {
 public:
  StrandWriter(Frame& frame, int stage, const Seating& seating)
      : frame_(frame),
        steps_(frame.blueprint.steps),
        stage_(stage),
        places_(frame, seating),
        whole_places_(frame, has_tiles() ? seating.with_whole_lines() : seating) {
    if (!seating.arrangement().uses_cores()) return;
    cores_.emplace(frame, places_.seating(), whole_places_.seating(), [this](int field, Slot slot) {
      return has_tiles() ? whole_line_value(field, slot) : real_value(field, slot);
    });
  }

  void write(const Indices& strand) {
    const bool goes_end_by_end =
        std::ranges::any_of(strand, [&](int step) { return steps_[step].has_many_uniforms(); });
    for (const Wave& wave : waves_of(strand)) {
      // An index takes long to arrive, so all are asked for before the first is needed.
      for (const int step : wave.stores) {
        if (places_.write_for(store_of(step)) != tiles::Write::atomic_add || frame_.lanes() > 1)
          continue;
        for (int slot = 0; has_slot(steps_[step].points, slot); ++slot) destinations(step, slot);
      }
      if (goes_end_by_end) {
        for (const int field : wave.leaving) sweep({.leaving = {field}, .slots = wave.slots});
        for (const int step : wave.stores) sweep({.stores = {step}, .slots = wave.slots});
        sweep({.fed = wave.fed, .slots = wave.slots});
      } else {
        sweep(wave);
      }
    }
  }

 private:
  const Seating& seating() const { return places_.seating(); }
  bool has_tiles() const { return seating().arrangement().kind == Arrangement::Kind::core_tiles; }

  bool is_from_earlier(int field) const {
    const Op op = steps_.node(field).op;
    const int owner = steps_.owner(field);
    return op != Op::constant && op != Op::scalar && owner >= 0 &&
           frame_.blueprint.storage.stage_of_step[owner] < stage_;
  }

  std::vector<Wave> waves_of(const Indices& strand) const {
    std::vector<Wave> waves;
    const auto join = [&](int number, int slots) -> Wave& {
      waves.resize(std::max<std::size_t>(waves.size(), number + 1));
      waves[number].slots = std::max(waves[number].slots, slots);
      return waves[number];
    };
    std::map<int, int> ready_in;  // By step.
    for (const int number : strand) {
      const Step& step = steps_[number];
      int wave = 0;
      for (const int field : step.reads) wave = std::max(wave, ready_in[steps_.owner(field)]);
      if (step.kind == Step::Kind::product && cores_ && cores_->must_be_fed(step.nodes[0]))
        join(wave++, cores_->slots_to_feed(step.nodes[0])).fed.push_back(step.nodes[0]);
      ready_in[number] = wave;

      const int slots = seating().slots(step.points);
      if (step.kind == Step::Kind::store) join(wave, slots).stores.push_back(number);
      for (const int field : step.nodes) {
        if (frame_.blueprint.storage.homes[field].kind != Home::Kind::none)
          join(wave, slots).leaving.push_back(field);
      }
    }
    return waves;
  }

  void sweep(const Wave& wave) {
    for (int slot = 0; slot < wave.slots; ++slot) {
      if (cores_) cores_->forget_weights();
      for (const int field : wave.leaving) leave(field, slot);
      for (const int step : wave.stores) store(step, slot);
      if (cores_) cores_->feed(wave.fed, slot);
    }
  }

  /// One slot of every seat. They are all computed before any is written, so that loads overlap.
  tiles::Tile across_seats(int field, int slot) {
    return tiles::map(seating().size(), [&](std::size_t seat) {
      return real_value(field, {static_cast<int>(seat), slot});
    });
  }

  bool has_slot(int points, int slot) const {
    return slot < (points == 1 ? 1 : seating().slots(points));
  }

  void leave(int field, int slot) {
    if (!has_slot(steps_.node(field).points, slot)) return;
    const Blueprint& blueprint = frame_.blueprint;
    if (blueprint.stages[stage_].kind == Stage::Kind::copies && blueprint.has_arena_on_chip) {
      for (int seat = 0; seat < seating().size(); ++seat) places_.copy_to_home(field, {seat, slot});
      return;
    }
    const tiles::Tile values = across_seats(field, slot);
    // What it overwrites is read first, since a later slot may still need that.
    if (const int old = blueprint.storage.homes[field].replaces; old >= 0) across_seats(old, slot);
    for (int seat = 0; seat < seating().size(); ++seat)
      places_.leave_in_home(field, {seat, slot}, values[seat]);
  }

  const Store& store_of(int step) const { return steps_.task().graph.stores[steps_[step].store]; }

  /// By seat and lane.
  const std::vector<Place>& destinations(int step, int slot) {
    const auto [known, is_new] = destinations_.try_emplace({step, slot});
    for (int seat = 0; is_new && seat < seating().size(); ++seat)
      std::ranges::move(places_.places_of(store_of(step), {seat, slot}),
                        std::back_inserter(known->second));
    return known->second;
  }

  void store(int step, int slot) {
    if (!has_slot(steps_[step].points, slot)) return;
    tiles::Tile values;
    for (const Value& value : across_seats(store_of(step).node, slot)) {
      if (frame_.blueprint.options.trays) {
        values.push_back(frame_.in_all_lanes(value));
        continue;
      }
      for (int lane = 0; lane < frame_.lanes(); ++lane)
        values.push_back(value.lanes() > 1 ? value.lane(lane) : value);
    }
    for (const int field : steps_[step].overwrites) {
      if (!is_from_earlier(field)) across_seats(field, slot);
    }
    tiles::store(frame_.k, destinations(step, slot), values, places_.write_for(store_of(step)));
  }

  std::pair<int, Slot> key_of(int field, Slot slot) const {
    return {field, {slot.seat, steps_.node(field).points == 1 ? 0 : slot.number}};
  }

  /// Point-wise code can be too deep to recurse through.
  Value real_value(int field, Slot slot) {
    const auto is_known = [&](int other) { return values_.contains(key_of(other, slot)); };
    for (Indices open{field}; !open.empty();) {
      const int next = open.back();
      const Node& node = steps_.node(next);
      const auto key = key_of(next, slot);
      if (is_known(next)) {
        open.pop_back();
      } else if (!is_pointwise(node.op) || is_from_earlier(next)) {
        values_.emplace(key, obtain(next, key.second));
      } else if (const auto missing = std::ranges::find_if_not(node.operands, is_known);
                 missing != node.operands.end()) {
        open.push_back(*missing);
      } else {
        const tiles::Tile operands = tiles::map(node.operands.size(), [&](std::size_t i) {
          return values_.at(key_of(node.operands[i], slot));
        });
        values_.emplace(key, write_pointwise(node.op, operands, frame_.real));
      }
    }
    return as_real(values_.at(key_of(field, slot)), frame_.real);
  }

  Value obtain(int field, Slot slot) {
    if (is_from_earlier(field)) return places_.recall(field, slot);
    if (steps_.node(field).op != Op::pass) return places_.fetch(field, slot);
    if (cores_) return cores_->result(field, slot);
    if (steps_[steps_.owner(field)].needs_table()) {
      const tiles::Tile rows = rows_from_table(frame_, places_, field);
      for (int seat = 0; seat < seating().size(); ++seat)
        values_.emplace(key_of(field, {seat, 0}), rows[seat]);
      return rows[slot.seat];
    }

    // A thread that has a sheet has several of the pass's own lines.
    const Pass pass = steps_.pass(field);
    const int across = pass.inner / seating().arrangement().inner;
    const int rows = pass.matrix.rows();
    const int first =
        slot.number / across / rows * pass.matrix.columns * across + slot.number % across;
    return frame_.k.named(
        "pass", row_in_code(frame_.k, frame_.real, pass.matrix, slot.number / across % rows,
                            frame_.blueprint.options.mirror, [&](int column) {
                              return real_value(pass.operand, {slot.seat, first + column * across});
                            }));
  }

  Value whole_line_value(int field, Slot slot) {
    const std::pair key(field, slot);
    if (!whole_lines_.contains(key)) {
      whole_lines_.emplace(key, is_from_earlier(field) ? whole_places_.recall(field, slot)
                                                       : whole_places_.fetch(field, slot));
    }
    return whole_lines_.at(key);
  }

  Frame& frame_;
  const Steps& steps_;
  int stage_;
  Places places_;
  Places whole_places_;
  std::optional<CoreProducts> cores_;
  std::map<std::pair<int, Slot>, Value> values_;
  std::map<std::pair<int, Slot>, Value> whole_lines_;
  std::map<std::pair<int, int>, std::vector<Place>> destinations_;
};

}  // namespace

void write_strand(Frame& frame, int stage, const Seating& seating, const Indices& steps) {
  StrandWriter(frame, stage, seating).write(steps);
}

}  // namespace kiln::element::compiler
