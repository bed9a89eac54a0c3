// A panel's diagonal square: its factor, and the solve with that of the squares below it.
//
// The solve multiplies by the factor's inverse, which leaves a residual of up to the square's
// condition number times the rounding error of f64. That is ample for f32. For f64, one step of
// refinement brings it down to that of a substitution.
#pragma once

#include <optional>

#include "ops/cholesky/frame.hpp"
#include "ops/cholesky/squares.hpp"

namespace kiln::cholesky {

class Corner {
 public:
  /// One subgroup, the `team`, factors it. If the block has others, it shares the result with them.
  Corner(Builder& builder, const Task& task, const Squares& squares, const codegen::Team& team,
         Value order);

  /// Returns the factor of `square`, whose rows and columns start at `first`. Neither's upper
  /// triangle means anything.
  tiles::Tile factor(const tiles::Tile& square, const Value& first);
  /// Every subgroup calls this before it solves, and after a barrier.
  void receive();
  /// Takes a stack of squares of what is left of A to those of L.
  tiles::Tile solve(const tiles::Tile& stack, const Value& first) const;

  /// The number of pivots before the first that failed, or at least the order.
  Value sound_pivots() const { return sound_; }

 private:
  void eliminate(int column, const codegen::FieldArray& rest, const codegen::FieldArray& done,
                 const Variable& is_sound);
  tiles::Tile transposed(const tiles::Tile& square) const;
  void publish() const;
  Pointer published(int square, int v) const;

  Builder& k_;
  const Task& task_;
  const Squares& q_;
  const codegen::Team& team_;
  Value order_;
  Value row_;
  codegen::FieldArray inverse_;
  codegen::FieldArray factor_;
  Variable sound_;
  std::optional<Pointer> published_;
  std::optional<Pointer> published_sound_;
};

}  // namespace kiln::cholesky
