// How the threads of a block share out the fields of its elements.
//
// An arrangement sees each field as (outer, length, inner), and so as outer * inner lines. A thread
// holds some places of a line in registers, which are its slots. A pass along those lines, and any
// point-wise code, then needs nothing from other threads.
#pragma once

#include <compare>

#include "numeric.hpp"
#include "ops/element/compiler/cores.hpp"

namespace kiln::element::compiler {

/// A thread's place in an arrangement. The line counts through all the elements of the block.
template <class Number>
struct Position {
  Number line;
  Number first_place;
};

struct Arrangement {
  enum class Kind {
    points,      ///< A thread has one point: each line has one place.
    lines,       ///< A thread has a whole line.
    core_lines,  ///< A matrix core's threads have whole lines.
    core_tiles,  ///< They have one of the `parts` tiles of each line.
  };

  Kind kind = Kind::points;
  int outer = 1;
  int inner = 1;
  int parts = 1;

  int lines() const { return outer * inner; }
  bool uses_cores() const { return kind == Kind::core_lines || kind == Kind::core_tiles; }
  /// Whether one thread has all of an element.
  bool is_solitary() const { return !uses_cores() && lines() == 1; }

  /// The number of a place in a field of so many points.
  int point(int points, int line, int place) const {
    return (line / inner * (points / lines()) + place) * inner + line % inner;
  }

  /// Of a field of so many points, for each of a thread's lines.
  int slots(int points, const std::optional<Core>& core) const {
    if (kind == Kind::core_tiles) return core.value().tile_slots();
    return ceil_div(points / lines(), step());
  }
  /// From the place of one slot to that of the next.
  int step() const { return uses_cores() ? Core::quarters : 1; }
  int lines_per_thread(const std::optional<Core>& core) const {
    return uses_cores() ? core.value().lines_per_thread() : 1;
  }
  int values_per_thread(int points, const std::optional<Core>& core) const {
    return slots(points, core) * lines_per_thread(core);
  }
  int threads_for(int elements, const std::optional<Core>& core) const {
    if (!uses_cores()) return elements * lines();
    return ceil_div(elements * lines(), core.value().lines()) * parts * core.value().threads();
  }

  /// For one of a thread's lines, on the host or in a kernel.
  template <class Number>
  Position<Number> position_of(const Number& thread, int which,
                               const std::optional<Core>& cores) const {
    if (!uses_cores()) return {thread, 0};
    const Core& core = cores.value();
    const Number team = thread / core.threads();
    const Number member = thread % core.threads();
    return {team / parts * core.lines() + core.line_of(member, which),
            team % parts * core.tile_places() + core.quarter_of(member)};
  }

  friend auto operator<=>(const Arrangement&, const Arrangement&) = default;
};

/// The elements of a block, and the order in which their lines go to its threads.
struct Group {
  int elements = 1;
  /// If so, neighbouring threads have neighbouring elements, and otherwise neighbouring lines.
  bool is_interleaved = false;
  /// With vectors, each of its elements stands for so many neighbouring ones.
  int lanes = 1;
  /// So many elements lie side by side in shared memory: in an interleaved group, a sector of them.
  /// A matrix core's threads then reach four points of a run at once, which fill the banks.
  int run = 1;

  int true_elements() const { return elements * lanes; }

  template <class Number>
  Number element_of(const Number& line, const Arrangement& arrangement) const {
    return is_interleaved || elements == 1 ? line % elements : line / arrangement.lines();
  }
  template <class Number>
  Number line_in_element(const Number& line, const Arrangement& arrangement) const {
    return is_interleaved || elements == 1 ? line / elements : line % arrangement.lines();
  }
};

/// The fewest elements that fill a sector of memory, or 1 if they do not lie side by side.
int elements_in_sector(const Group& group, int value_bytes);
/// The fewest that also fill a matrix core. It is a power of two.
int granule_of(const Arrangement& arrangement, const Group& group, const std::optional<Core>& core,
               int value_bytes);

struct ElementPoint {
  int element;
  int point;
};

/// What the first `threads` reach in their first slot. An idle thread has a negative element.
std::vector<ElementPoint> first_access(const Arrangement& arrangement, const Group& group,
                                       const std::optional<Core>& core, int points, int threads);

}  // namespace kiln::element::compiler
