// The lines that one thread has in a stage, and where their places lie.
#pragma once

#include <functional>

#include "ops/element/compiler/frame.hpp"

namespace kiln::element::compiler {

/// One of a thread's lines. A seat beyond the group's lines repeats the last, and is not filled.
struct Seat {
  Value element;  ///< Within the group.
  Value line;     ///< Within the element.
  Value first_place;
  Value is_filled;
};

/// A number for each point of a field, such as its offset, in the form in which a seat finds it.
struct Lookup {
  int points = 1;
  int least = 0;
  /// What the line and the place each add, if they do so independently,
  Indices by_line{};
  Indices by_place{};
  /// and otherwise what both add, line by line.
  Indices by_both{};
};

/// Either may be the host's `true`.
Value both(const Value& a, const Value& b);

class Seating {
 public:
  /// For the thread that has this number among those that the stage demands.
  Seating(Frame& frame, int stage, const Value& thread);

  /// The same lines, but with all their places where this has only a tile of them.
  Seating with_whole_lines() const;

  const Arrangement& arrangement() const { return arrangement_; }
  const Value& thread() const { return thread_; }
  int size() const { return static_cast<int>(seats_.size()); }
  const Seat& operator[](int seat) const { return seats_[seat]; }
  int slots(int points) const { return arrangement_.slots(points, frame_->blueprint.core); }

  /// Whether a slot lies beyond the end of its line in some thread.
  bool is_ragged(int points, int slot) const;
  Value has_place(int points, int seat, int slot) const;

  Lookup make_lookup(int points, const std::function<int(int)>& number_of_point) const;
  /// A slot beyond the end of its line repeats the last place.
  Index find(const Lookup& lookup, int seat, int slot);

 private:
  Value line_part(const Indices& by_line, int seat);

  Frame* frame_;
  Arrangement arrangement_;
  Value thread_;
  std::vector<Seat> seats_;
  std::map<std::pair<int, Indices>, Value> line_parts_;
};

}  // namespace kiln::element::compiler
