#include "ops/element/compiler/places.hpp"

#include <algorithm>
#include <bit>

#include "ops/element/arithmetic.hpp"

namespace kiln::element::compiler {

Index Places::find(Subject subject, const void* owner, int points, Slot slot,
                   const std::function<int(int)>& number_of_point) {
  const std::pair key(subject, owner);
  if (!lookups_.contains(key)) lookups_.emplace(key, seating_.make_lookup(points, number_of_point));
  return seating_.find(lookups_.at(key), slot.seat, slot.number);
}

Pointer Places::arena_of(int seat) const {
  const Value& element = seating_[seat].element;
  const Group& group = frame_.blueprint.group;
  const Value within = element % group.run * group.lanes;
  if (group.run == group.elements) return frame_.arena.value() + within;
  return frame_.arena.value().advanced(element / group.run, frame_.blueprint.storage.run_stride) +
         within;
}

Place Places::in_arena(const Index& index, int points, Slot slot) const {
  return {arena_of(slot.seat) + index.varying + index.fixed,
          both(seating_[slot.seat].is_filled, seating_.has_place(points, slot.seat, slot.number))};
}

Place Places::in_home(int field, Slot slot) {
  const Blueprint& blueprint = frame_.blueprint;
  const Node& node = blueprint.steps.node(field);
  const auto offset = [&](int point) {
    return blueprint.storage.offset_of(blueprint.steps, field, point);
  };
  return in_arena(find(Subject::home, &node, node.points, slot, offset), node.points, slot);
}

/// A slot that stands for nothing reads another's entry, which needs no test, unless that is
/// written.
std::vector<Place> Places::in_array(int array, const Indices& entries, Slot slot) {
  const Task& task = frame_.blueprint.task;
  const tiles::View& view = frame_.arrays[array];
  const Seat& seat = seating_[slot.seat];
  const int count = static_cast<int>(entries.size());
  const auto find_by = [&](Subject subject, const auto& part) {
    return find(subject, &entries, count, slot, [&](int point) { return part(entries[point]); });
  };
  if (frame_.blueprint.options.trays) {
    const Index entry = find_by(Subject::points, [&](int each) { return each * frame_.lanes(); });
    return {{frame_.trays[array] + entry.varying + entry.fixed, seat.is_filled}};
  }
  // A packed array's components follow each other, and so are only more points.
  const int points = view.layout().kind == Layout::Kind::packed ? limits::entries : view.points();
  const Index component = find_by(Subject::components, [&](int entry) { return entry / points; });
  const Index point = find_by(Subject::points, [&](int entry) { return entry % points; });
  const Value is_real = both(seat.is_filled, seating_.has_place(count, slot.seat, slot.number));

  std::vector<Place> places;
  for (int lane = 0; lane < frame_.lanes(); ++lane) {
    const Value element = seat.element * frame_.lanes() + lane;
    Place& place = places.emplace_back(
        view.from(frame_.first_element + min(element, frame_.elements - 1)).at(component, point));
    if (array >= task.place_of_result(0) || task.is_overwritten(array))
      place.exists = both(both(is_real, element < frame_.elements), place.exists);
  }
  return places;
}

Value Places::load_from_arena(const Place& place) const {
  return tiles::load(frame_.k, place, frame_.lanes());
}

Value Places::constant(const Node& node, Slot slot) {
  const Arrangement& arrangement = seating_.arrangement();
  if (node.points == 1) return frame_.k.constant(frame_.real, node.values[0]);
  if (!arrangement.uses_cores()) {
    const auto bits_in = [&](int line) {
      return std::bit_cast<std::uint64_t>(
          node.values[arrangement.point(node.points, line, slot.number)]);
    };
    int line = 1;
    while (line < arrangement.lines() && bits_in(line) == bits_in(0)) ++line;
    if (line == arrangement.lines())
      return frame_.k.constant(frame_.real, std::bit_cast<double>(bits_in(0)));
  }
  const Index point = find(Subject::constant, &node, node.points, slot, std::identity());
  return (frame_.tables.reals(node.values, frame_.real) + point.varying + point.fixed)
      .load(1, Cache::constant);
}

Value Places::fetch(int field, Slot slot) {
  const Blueprint& blueprint = frame_.blueprint;
  const Node& node = blueprint.steps.node(field);
  if (node.op == Op::constant) return constant(node, slot);
  if (node.op == Op::scalar) return frame_.scalars[blueprint.task.place_of_argument(node.source)];
  if (node.op == Op::input) {
    const int array = blueprint.task.place_of_argument(node.source);
    if (frame_.blueprint.options.trays)
      return frame_.k.named("input", in_array(array, node.index, slot)[0].at.load(frame_.lanes()));
    const Layout& layout = blueprint.task.layouts[array];
    const bool is_read_once = blueprint.options.streaming && node.points > 1 &&
                              !layout.is_indexed() && layout.kind != Layout::Kind::shared;
    const Cache unless_streamed =
        blueprint.task.is_overwritten(array) ? Cache::normal : Cache::read_only;
    const tiles::Tile lanes = tiles::load(frame_.k, in_array(array, node.index, slot), 1,
                                          is_read_once ? Cache::streaming : unless_streamed);
    return frame_.k.named("input", lanes.size() > 1 ? pack(lanes) : lanes[0]);
  }

  std::vector<NodePoint> picks;
  const auto offset = [&](int point) {
    if (picks.empty()) picks = picked_points(blueprint.task.graph, node.operands, node.index);
    return blueprint.storage.offset_of(blueprint.steps, picks[point].node, picks[point].point);
  };
  return load_from_arena(
      in_arena(find(Subject::picks, &node, node.points, slot, offset), node.points, slot));
}

const Variable& Places::kept(int field, Slot slot) const {
  const int slots = seating_.slots(frame_.blueprint.steps.node(field).points);
  return frame_.kept.at(field)[slot.seat * slots + slot.number];
}

Value Places::recall(int field, Slot slot) {
  const bool is_kept = frame_.blueprint.storage.homes[field].kind == Home::Kind::registers;
  return is_kept ? kept(field, slot).get() : load_from_arena(in_home(field, slot));
}

void Places::leave_in_home(int field, Slot slot, const Value& value) {
  if (frame_.blueprint.storage.homes[field].kind == Home::Kind::registers)
    return kept(field, slot).set(frame_.in_all_lanes(value));
  Place place = in_home(field, slot);
  // On matrix cores, four threads have the first slot, but a field of one point has only one place.
  if (seating_.arrangement().uses_cores() && frame_.blueprint.steps.node(field).points == 1)
    place.exists = both(place.exists, equal(seating_[slot.seat].first_place, 0));
  tiles::store(frame_.k, std::span(&place, 1), {frame_.in_all_lanes(value)});
}

void Places::copy_to_home(int field, Slot slot) {
  if (frame_.blueprint.options.trays) return leave_in_home(field, slot, fetch(field, slot));
  const Node& node = frame_.blueprint.steps.node(field);
  const std::vector<Place> from =
      in_array(frame_.blueprint.task.place_of_argument(node.source), node.index, slot);
  const Place to = in_home(field, slot);
  frame_.k.when(to.exists, [&] {
    for (int lane = 0; lane < frame_.lanes(); ++lane)
      frame_.k.copy_async(to.at + lane, from[lane].at, 1);
  });
}

std::vector<Place> Places::places_of(const Store& store, Slot slot) {
  return in_array(frame_.blueprint.task.place_of_result(store.result), store.index, slot);
}

tiles::Write Places::write_for(const Store& store) const {
  if (frame_.blueprint.options.trays) return tiles::Write::plain;
  const Task& task = frame_.blueprint.task;
  const Layout& layout = task.layouts[task.place_of_result(store.result)];
  if (layout.kind == Layout::Kind::atomic) return tiles::Write::atomic_add;
  return frame_.blueprint.options.streaming && !layout.is_indexed() ? tiles::Write::streaming
                                                                    : tiles::Write::plain;
}

}  // namespace kiln::element::compiler
