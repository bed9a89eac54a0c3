// Moves a run of elements between an array and shared memory.
#pragma once

#include <functional>

#include "tiles/view.hpp"

namespace kiln::tiles {

/// In shared memory each element's points lie side by side. The whole block copies them, with
/// neighbouring threads on neighbouring points, so that an array of (elements, points) is read and
/// written in whole lines.
struct Slab {
  static constexpr int widest_bytes = 16;

  int elements;
  int points;
  int pitch;  ///< From one element to the next.
  /// The points in one access. More than one need an array with no gaps, in which the run starts
  /// and ends on a whole access, and a pitch that is `points` or, as they are, a multiple of this.
  int lanes = 1;

  int size() const { return elements * pitch; }

  /// Starts to copy the `count` elements from `first` on, which are at most `elements`.
  void load(Builder& builder, const Pointer& shared, const View& array, const Value& first,
            const Value& count) const;
  void store(Builder& builder, const Pointer& shared, const View& array, const Value& first,
             const Value& count) const;

 private:
  using Move = std::function<void(const Pointer& shared, const Pointer& global)>;

  void for_each_access(Builder& builder, const Pointer& shared, const View& array,
                       const Value& first, const Value& count, const Move& move) const;
};

}  // namespace kiln::tiles
