// A matrix core, as element kernels use it.
//
// One instruction multiplies a few lines of a field by a tile of a constant matrix. Four threads
// share each line, and the thread in quarter q holds its places q, q + 4 and so on. That is how a
// core takes an operand. It gives a result in the same way once the matrix's rows are shuffled, so
// one product's result is the next one's operand with no exchange between threads.
#pragma once

#include <optional>
#include <vector>

#include "ops/element/graph.hpp"
#include "tiles/stages.hpp"

namespace kiln::element::compiler {

class Core {
 public:
  static constexpr int quarters = 4;

  /// Those of the target's that can work in this way, the fastest first.
  static std::vector<Core> all_of(const Target& target);

  int threads() const { return threads_; }
  int lines() const { return field_is_a_ ? core_->m : core_->n; }
  /// A tile gives so many places of each line, and each thread holds a quarter of them.
  int tile_places() const { return field_is_a_ ? core_->n : core_->m; }
  int tile_slots() const { return tile_places() / quarters; }
  int lines_per_thread() const { return static_cast<int>(line_axis().offsets.size()); }

  template <class Number>
  Number line_of(const Number& thread, int which) const {
    return tiles::start_of(line_axis(), thread) + line_axis().offsets[which];
  }
  template <class Number>
  Number quarter_of(const Number& thread) const {
    return tiles::start_of(field_is_a_ ? core_->a.column : core_->b.row, thread);
  }
  /// The row of a tile from which a thread supplies a weight. Its column is the thread's quarter.
  tiles::Value weight_row_of(const tiles::Value& thread) const;

  /// A core that takes twice the lines in the same time, and so two fields at once.
  std::optional<Core> doubled() const;

  /// `sums` has a thread's share of a tile, line by line, and `field` a value for each line.
  void multiply_add(tiles::Builder& k, std::span<tiles::Value> sums, const tiles::Tile& field,
                    const tiles::Value& weight) const;

 private:
  Core(const MatrixCore& core, bool field_is_a, int threads)
      : core_(&core), field_is_a_(field_is_a), threads_(threads) {}

  const Fragment::Axis& line_axis() const { return field_is_a_ ? core_->a.row : core_->b.column; }
  const Fragment::Axis& result_lines() const {
    return field_is_a_ ? core_->d.row : core_->d.column;
  }
  const Fragment::Axis& result_places() const {
    return field_is_a_ ? core_->d.column : core_->d.row;
  }
  /// The place that the core's own row or column of a tile stands for.
  template <class Number>
  Number shuffled(const Number& position) const {
    const int step = result_places().step;
    return step == 1 ? position : position % step * quarters + position / step;
  }

  const MatrixCore* core_;
  const MatrixCore* doubled_ = nullptr;
  bool field_is_a_;
  int threads_;
};

}  // namespace kiln::element::compiler
