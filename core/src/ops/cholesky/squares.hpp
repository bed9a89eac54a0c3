// Square tiles of a matrix, laid out so that a matrix core's result is also its operand.
//
// A core sums over its inner index in any order. So a square that it leaves in a subgroup's
// registers can go straight back in, as either factor of `X * Y^T`, with no exchange of values.
#pragma once

#include "tiles/stages.hpp"

namespace kiln::cholesky {

/// A thread holds a few values of one row of a square. They lie `depth()` columns apart, so that
/// neighbouring threads access neighbours in memory.
class Squares {
 public:
  /// Refuses a target that has no such core.
  explicit Squares(const Target& target);

  int lanes() const { return side() * depth(); }
  int side() const { return core_->n; }
  /// The columns that one instruction sums over.
  int depth() const { return core_->k; }
  /// Those of a square that a thread holds.
  int values() const { return side() / depth(); }
  /// The squares, one above another, that one instruction updates.
  int stack() const { return core_->m / side(); }

  /// The column of a thread's value `v`.
  codegen::Value column(const codegen::Value& lane, int v) const {
    return lane / across_->every % depth() + v * depth();
  }
  codegen::Value row(const codegen::Value& lane) const {
    const codegen::Value own = rank_of_lane(lane);
    return across_->step == 1 ? own : own / across_->step + own % across_->step * depth();
  }

  /// A rank is the core's own number for a row. Rows are renumbered just as columns are.
  codegen::Value rank_of_lane(const codegen::Value& lane) const {
    return tiles::start_of(*down_, lane);
  }
  template <class Number>
  Number rank_of_row(const Number& row) const {
    return across_->step == 1 ? row : row % depth() * across_->step + row / depth();
  }
  /// The thread that holds an entry, as its value `column / depth()`.
  template <class Number>
  Number holder(const Number& row, const Number& column) const {
    return rank_of_row(row) * down_->every + column % depth() * across_->every;
  }

  /// Adds `x * y^T`, in `depth()` columns, to squares that lie one after another in `sums`. `x` has
  /// a value for each of them, and there must be whole stacks.
  void add_product(codegen::Builder& builder, const codegen::FieldArray& sums, const tiles::Tile& x,
                   const codegen::Value& y) const;

 private:
  const MatrixCore* core_;
  bool is_transposed_;  ///< Whether the core holds a square's rows as its columns.
  const Fragment::Axis* down_;
  const Fragment::Axis* across_;
};

}  // namespace kiln::cholesky
