// How a thread reaches the slots that it does not compute: in arrays, in the arena and in tables.
#pragma once

#include "ops/element/compiler/seating.hpp"

namespace kiln::element::compiler {

struct Slot {
  int seat;
  int number;

  friend auto operator<=>(const Slot&, const Slot&) = default;
};

class Places {
 public:
  Places(Frame& frame, Seating seating) : frame_(frame), seating_(std::move(seating)) {}

  const Seating& seating() const { return seating_; }

  /// A scalar, a constant, an input or a gather.
  Value fetch(int field, Slot slot);
  /// A field that an earlier stage has left in its home.
  Value recall(int field, Slot slot);
  void leave_in_home(int field, Slot slot, const Value& value);
  /// Starts an input on its way to its home in the arena.
  void copy_to_home(int field, Slot slot);
  /// One for each lane, or in a tray one for all.
  std::vector<Place> places_of(const Store& store, Slot slot);
  tiles::Write write_for(const Store& store) const;

  /// The start of the element's part of the arena.
  Pointer arena_of(int seat) const;

 private:
  /// What a lookup is of. A node's or a store's address tells it from the others.
  enum class Subject { home, picks, components, points, constant };

  Index find(Subject subject, const void* owner, int points, Slot slot,
             const std::function<int(int)>& number_of_point);
  Place in_arena(const Index& index, int points, Slot slot) const;
  Place in_home(int field, Slot slot);
  std::vector<Place> in_array(int array, const Indices& entries, Slot slot);
  Value constant(const Node& node, Slot slot);
  Value load_from_arena(const Place& place) const;
  const Variable& kept(int field, Slot slot) const;

  Frame& frame_;
  Seating seating_;
  std::map<std::pair<Subject, const void*>, Lookup> lookups_;
};

}  // namespace kiln::element::compiler
