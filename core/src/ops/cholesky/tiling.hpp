#pragma once

#include <algorithm>

#include "ops/cholesky/task.hpp"
#include "ops/cholesky/vectors.hpp"

namespace kiln::cholesky {

/// How the tiled kernel divides its work and its shared memory. A team of threads takes a matrix,
/// one panel of columns at a time. Sizes count elements.
struct Tiling {
  /// The most threads that can be expected to synchronise without their block.
  static constexpr int warp = 32;

  Tiling(const Task& task, const Target& target, const Parameters& parameters);

  int order = 0;
  int lanes = 0;    ///< Threads in a team: a power of two up to a warp, or else whole warps.
  int rows = 0;     ///< Of a panel, that a thread holds.
  int teams = 0;    ///< In a block.
  int width = 0;    ///< Of a panel.
  int vector = 0;   ///< Of one access to shared memory.
  int depth = 0;    ///< Unknowns that a solve finds in one step.
  int columns = 0;  ///< Right-hand sides that are solved at once.
  int blocks = 0;   ///< That should fit a multiprocessor; 0 to leave it to the compiler.
  bool prefetch = false;

  bool one_panel() const { return order <= width; }
  bool one_warp() const { return lanes <= warp; }
  /// How far apart a thread's rows are.
  int strip() const { return std::min(lanes, warp); }

  /// A team moves this many neighbouring columns of a panel at once, in so many rows.
  int sweep_columns() const { return std::min(width, strip()); }
  int sweep_rows() const { return lanes / sweep_columns(); }

  /// The order, rounded up to whole steps.
  int padded_order() const;
  int pitch() const { return pitch_for(width, vector); }
  int panel_size() const;
  int solver_size() const { return columns > 0 ? width + padded_order() * columns : 0; }
  /// All of a team's shared memory.
  int team_size(int element_bytes) const;
};

}  // namespace kiln::cholesky
