#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ops/cholesky/frame.hpp"
#include "ops/cholesky/tiling.hpp"

namespace kiln::cholesky {

/// A team, its matrix, and the shared memory through which the matrix's panels pass. Row `i` of the
/// matrix lies in row `i` of the panel, and each element is always moved by the same thread.
class Workbench {
 public:
  Workbench(Builder& builder, const Task& task, const Tiling& tiling);

  Builder& builder() const { return builder_; }
  const Task& task() const { return task_; }
  const Tiling& tiling() const { return tiling_; }
  const Frame& frame() const { return frame_; }
  const Value& lane() const { return lane_; }

  /// A barrier of the team. Every thread of the block must reach it.
  void sync() const;
  Value zero() const;
  /// One thread stores the matrix's status.
  void report(const Value& info) const;

  Pointer row(const Value& index) const { return shared_.advanced(index, tiling_.pitch()); }
  /// What lies beyond the panel.
  Pointer spare() const { return shared_ + tiling_.panel_size(); }

  /// Where a panel lies in its matrix. Rows before `known_row` are known to be of no interest while
  /// generating, and cost nothing.
  struct Window {
    Value row;
    Value column;
    int known_row = 0;
  };
  /// This thread's share of the lower triangle in a window, with zeros for the rest,
  std::vector<Value> load(const View& matrix, const Window& window) const;
  /// which this puts in the panel.
  void put(std::span<const Value> share, const Window& window) const;
  /// Both, between barriers.
  void fetch(const View& matrix, const Window& window) const;
  /// Fills the panel with the columns of L^T from `column` on, between barriers.
  void fetch_transposed(const Value& column) const;
  /// From the panel to the lower triangle of L.
  void store(const Window& window) const;

 private:
  /// An element of a thread's share, as rows and columns past its first.
  struct Offset {
    int row;
    int column;
  };

  /// Puts the identity's 1 in place of `value` on the diagonal past a matrix's own order.
  Value padded(const Value& value, const Value& row, const Value& column) const;
  std::vector<Offset> share_of(const Window& window) const;
  Pointer first_of_share() const { return row(sweep_row_) + sweep_column_; }
  /// Calls `visit(offset, address, wanted)` for each element of this thread's share.
  void sweep(const View& matrix, const Window& window,
             const std::function<void(Offset, const Pointer&, const Value&)>& visit) const;

  Builder& builder_;
  const Task& task_;
  const Tiling& tiling_;
  std::optional<codegen::Team> team_;  ///< Unless the team is the block.
  Value lane_;
  Value place_;
  Frame frame_;
  Pointer shared_;
  Value sweep_row_;
  Value sweep_column_;
};

}  // namespace kiln::cholesky
