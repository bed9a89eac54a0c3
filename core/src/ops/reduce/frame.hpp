// What every reduction kernel has in common.
//
// Rows are cut into parts, and a block takes one part of a few rows. Its threads form teams. A team
// goes along its rows in turns: each thread loads a few vectors, and only then combines their terms
// pairwise and adds them to its running value. At the end a warp combines by shuffles, and warps
// through shared memory. The block writes a value for each row, or one for all its rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/reduce/formula.hpp"

namespace kiln::reduce {

using codegen::Builder;
using codegen::Cache;
using codegen::Pointer;

/// All but `turns` and `helpers` are powers of two.
struct Tiling {
  /// Bounds the chain of additions in a thread, on which the numerical contract rests.
  static constexpr int max_turns = 64;

  int threads = 1;
  int lanes = 1;          ///< Threads in a team.
  int rows = 1;           ///< That a team takes at once.
  int loads = 1;          ///< From each row, by a thread in a turn.
  int vector = 1;         ///< Elements in a load.
  int turns = max_turns;  ///< In a part.
  int helpers = 0;        ///< Whole warps that see the first team's part, and add nothing.
  /// Whether running values are whole vectors, as suits a CPU, whose lanes are combined at the end.
  bool keeps_lanes = false;

  int block_rows() const { return threads / lanes * rows; }
  int turn_columns() const { return lanes * loads * vector; }
  int part_columns() const { return turns * turn_columns(); }
};

class Frame {
 public:
  /// For each of the team's rows, a pointer into each input.
  using Sources = std::vector<std::vector<Pointer>>;

  Frame(std::string name, Formula formula, const Target& target, const Tiling& tiling);

  Builder& builder() { return k_; }
  const ir::Kernel& kernel() const { return k_.kernel(); }
  const Formula& formula() const { return formula_; }
  const Tiling& tiling() const { return t_; }

  /// Where the block's part starts in global memory.
  const Sources& part() const { return part_; }
  /// The part's columns that fill whole vectors.
  Value vector_columns() const;

  /// Takes in `columns`, a multiple of the vector, of the part or of a copy of it.
  void add(const Sources& sources, const Value& columns, Cache cache);
  /// Takes in the part's last few columns, and writes the block's values. Every thread must come.
  void finish();

 private:
  Value fold_lanes(const Value& vector) const;
  Value identity();
  Value term_of(const std::vector<Value>& vectors) const;
  void add_turn(const Sources& sources, const Value& first, const std::optional<Value>& end,
                Cache cache);
  void add_leftovers();

  Value row_in_block(const Value& row_of_team) const;
  std::vector<Value> combine_lanes(std::vector<Value> values, int width);
  void write(const Value& row_in_block, const Value& value);

  Builder k_;
  Formula formula_;
  Tiling t_;
  int warp_;
  // The kernel's first parameters. Each input and its ld follow, then the scalars.
  Value rows_, parts_, last_columns_;
  Pointer out_;
  Value out_ld_;

  Value thread_, lane_, team_, group_, part_index_, first_row_, columns_;
  Sources part_;
  std::vector<Value> scalars_;
  std::vector<codegen::Variable> running_;
};

}  // namespace kiln::reduce
