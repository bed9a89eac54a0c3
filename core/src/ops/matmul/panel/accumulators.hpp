#pragma once

#include <vector>

#include "ops/matmul/frame.hpp"
#include "ops/matmul/panel/tiling.hpp"

namespace kiln::matmul::panel {

/// How a thread reaches C.
struct Output {
  const Frame* frame;
  Pointer rows;  ///< The thread's first row of the pass's first panel, in the schedule.
  Value column;  ///< Its first in the first strip.
  int columns;   ///< In one access.
  Cache hint;
  /// If C is staged, where the thread's first column lies in shared memory. It takes plain sums.
  std::optional<Pointer> staged{};
  Cache rows_cache = Cache::normal;
};

/// A warp's part of C for one pass, in f64 registers as the matrix core lays it out.
///
/// Which column of B stands in which row of the instruction is free. Its rows are the units of a
/// strip, and each column of a unit takes another instruction, or a further row of the same thread.
/// So a thread reads B, and writes C, a whole unit at a time.
class Accumulators {
 public:
  Accumulators(Builder& builder, const Product& product, const Layout& layout);

  /// `b` is the thread's unit of its row of the chunk, and `a` its value of the panel's fragment.
  void multiply(int group, int panel, int strip, const Value& b, const Value& a);

  /// Starts to load the pass's C into registers of its own. It has until `store` to arrive, which
  /// it needs: a load queues behind the whole stream of B.
  void load_c(const Output& output);
  void store(const Output& output);

 private:
  /// One of the units of C that a thread holds of each panel and strip, counted from its first.
  struct Unit {
    int row;
    int place;  ///< In the strip.

    bool operator==(const Unit&) const = default;
  };

  Unit unit_of(int value) const;
  /// Of the sum for a unit's first column. Panels count through all groups of the pass.
  int index(int panel, int unit, int strip) const;
  /// A panel's accesses to C. Each is for equally many sums, which are listed in their order.
  struct Accesses {
    std::vector<Place> places;
    std::vector<int> sums;

    int lanes() const { return static_cast<int>(sums.size() / places.size()); }
  };
  Accesses accesses(const Output& output, int panel) const;

  Builder& k_;
  Scalar element_;
  int unit_columns_;
  const Layout& layout_;
  const Geometry& geometry_;
  const Tiling& tiling_;
  std::vector<Unit> units_;
  std::vector<Variable> sums_;
  Tile old_c_;  // By access.
};

}  // namespace kiln::matmul::panel
