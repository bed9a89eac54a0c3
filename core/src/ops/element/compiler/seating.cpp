#include "ops/element/compiler/seating.hpp"

#include <algorithm>

#include "codegen/recording.hpp"

namespace kiln::element::compiler {
namespace {

/// Shifts a table so that its least entry is 0, and returns what that was.
int take_least(Indices& table) {
  const int least = std::ranges::min(table);
  for (std::int32_t& entry : table) entry -= least;
  return least;
}

bool is_linear(const Indices& table) {
  return table.size() > 1 && table == index_run(0, static_cast<int>(table.size()), table[1]);
}

}  // namespace

Value both(const Value& a, const Value& b) {
  if (detail::Recording::is_host_number(a)) return b;
  return detail::Recording::is_host_number(b) ? a : a & b;
}

Seating::Seating(Frame& frame, int stage, const Value& thread)
    : frame_(&frame), arrangement_(frame.blueprint.stages[stage].arrangement), thread_(thread) {
  const Blueprint& blueprint = frame.blueprint;
  const Crew& crew = blueprint.storage.crews[stage];
  const int lines = blueprint.group.elements * arrangement_.lines();
  for (int turn = 0; turn < crew.turns; ++turn) {
    const bool is_always_filled =
        arrangement_.uses_cores()
            ? lines % blueprint.core.value().lines() == 0
            : turn == 0 || (crew.rounds == 1 && (turn + 1) * blueprint.threads <= lines);
    for (int which = 0; which < arrangement_.lines_per_thread(blueprint.core); ++which) {
      const auto [line, first_place] =
          arrangement_.position_of(thread + turn * blueprint.threads, which, blueprint.core);
      const Value held = is_always_filled ? line : min(line, lines - 1);
      seats_.push_back({frame.k.named("element", blueprint.group.element_of(held, arrangement_)),
                        frame.k.named("line", blueprint.group.line_in_element(held, arrangement_)),
                        first_place, is_always_filled ? Value(true) : line < lines});
    }
  }
}

Seating Seating::with_whole_lines() const {
  Seating whole = *this;
  whole.arrangement_.kind = Arrangement::Kind::core_lines;
  whole.arrangement_.parts = 1;
  for (Seat& seat : whole.seats_) seat.first_place = seat.first_place % Core::quarters;
  return whole;
}

bool Seating::is_ragged(int points, int slot) const {
  if (points == 1 || !arrangement_.uses_cores()) return false;
  const int last_tile = (arrangement_.parts - 1) * frame_->blueprint.core.value().tile_places();
  return last_tile + (slot + 1) * Core::quarters > points / arrangement_.lines();
}

Value Seating::has_place(int points, int seat, int slot) const {
  if (!is_ragged(points, slot)) return true;
  return seats_[seat].first_place + slot * Core::quarters < points / arrangement_.lines();
}

Lookup Seating::make_lookup(int points, const std::function<int(int)>& number_of_point) const {
  if (points == 1) return {.least = number_of_point(0)};
  const int length = points / arrangement_.lines();
  const auto at = [&](int line, int place) {
    return number_of_point(arrangement_.point(points, line, place));
  };
  Lookup lookup{.points = points};
  bool is_separable = true;
  for (int line = 0; line < arrangement_.lines(); ++line) {
    lookup.by_line.push_back(at(line, 0));
    for (int place = 0; place < length; ++place) {
      const int number = lookup.by_both.emplace_back(at(line, place));
      if (line == 0) lookup.by_place.push_back(number - lookup.by_line[0]);
      is_separable &= number == lookup.by_line[line] + lookup.by_place[place];
    }
  }
  if (!is_separable) return {.points = points, .by_both = std::move(lookup.by_both)};
  lookup.least = take_least(lookup.by_line) + take_least(lookup.by_place);
  lookup.by_both.clear();
  return lookup;
}

Value Seating::line_part(const Indices& by_line, int seat) {
  std::pair key(seat, by_line);
  if (const auto known = line_parts_.find(key); known != line_parts_.end()) return known->second;
  const Value part = frame_->tables.look_up(by_line, seats_[seat].line);
  line_parts_.emplace(std::move(key), part);
  return part;
}

Index Seating::find(const Lookup& lookup, int seat, int slot) {
  if (lookup.points == 1) return {.fixed = lookup.least};
  const int length = lookup.points / arrangement_.lines();
  const int fixed_place = slot * arrangement_.step();
  const Value& first_place = seats_[seat].first_place;
  const auto place = [&] {
    if (!arrangement_.uses_cores()) return Value(slot);
    const Value any = first_place + fixed_place;
    return is_ragged(lookup.points, slot) ? min(any, length - 1) : any;
  };
  if (!lookup.by_both.empty())
    return {frame_->tables.look_up(lookup.by_both, seats_[seat].line * length + place())};

  const Value of_line = line_part(lookup.by_line, seat);
  if (!arrangement_.uses_cores()) return {of_line, lookup.least + lookup.by_place[slot]};
  if (is_ragged(lookup.points, slot) || !is_linear(lookup.by_place))
    return {of_line + frame_->tables.look_up(lookup.by_place, place()), lookup.least};
  return {of_line + first_place * lookup.by_place[1], lookup.least + lookup.by_place[fixed_place]};
}

}  // namespace kiln::element::compiler
