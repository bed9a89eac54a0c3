#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ops/cholesky/workbench.hpp"

namespace kiln::cholesky {

/// Triangular solves for some neighbouring right-hand sides, which lie in shared memory meanwhile.
/// A thread keeps to one of them, and the threads that have the same one divide its rows.
class Solver {
 public:
  enum class Triangle { lower, upper };

  Solver(const Workbench& bench, const Value& first_column);

  /// From B to shared memory.
  void fetch() const;
  /// The same in two halves, between which this thread's share of B is a register tile.
  std::vector<Value> load() const;
  void put(std::span<const Value> share) const;

  /// Finds the unknowns of the panel on the workbench, which starts at `corner`, and takes them off
  /// the other rows.
  void substitute(Triangle triangle, const Value& corner) const;
  /// The same with each panel in turn. A lone panel must be on the workbench already.
  void solve(Triangle triangle) const;

  /// From shared memory to X.
  void store() const;

 private:
  using Visit = std::function<void(int, const Value&)>;

  int groups() const { return t_.lanes / t_.columns; }
  Pointer unknown(const Value& row) const { return unknowns_.advanced(row, t_.columns); }

  std::vector<Value> load(const Value& first_row, int count) const;
  void put(const Value& first_row, std::span<const Value> values) const;
  /// Calls `visit(first_row, count)` for this thread's rows, some at a time.
  void in_chunks(const std::function<void(const Value&, int)>& visit) const;

  void invert_diagonal(const Value& corner) const;
  /// Visits a row of the triangle, from `first` to before `end` columns past `offset` in the panel.
  void for_entries(Triangle triangle, const Value& row, const Value& offset, int first, int end,
                   const Visit& visit) const;
  void solve_block(Triangle triangle, const Value& row, const Value& offset) const;
  void update_others(Triangle triangle, const Value& row, const Value& offset) const;

  const Workbench& bench_;
  Builder& k_;
  const Tiling& t_;
  Value group_;
  Value column_;
  Value rows_;  ///< The order, or 0 where there is no such column or matrix.
  Pointer inverses_;
  Pointer unknowns_;
};

}  // namespace kiln::cholesky
