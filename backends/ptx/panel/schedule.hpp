// The operator as a panel kernel reads it: for each warp, the steps of one tile in order.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/panel/tiling.hpp"

namespace kiln::ptx::panel {

struct Schedule {
  static constexpr std::uint16_t no_row = 0xffff;

  /// By warp. Its last step is followed by its first again, so that it can always read one ahead.
  std::vector<std::uint32_t> first_step;
  /// By warp, pass, slab and group.
  std::vector<std::uint16_t> step_counts;
  /// By step, chunk and column: where its row of B starts in a strip of the slab, in units of 16
  /// bytes. Unit `u` of that row is at `offset ^ u`.
  std::vector<std::uint16_t> offsets;
  /// By step, chunk, panel and lane. Lane `4 * r + c` has row `r` of the panel, column `c` of the
  /// chunk.
  std::vector<double> fragments;
  /// By warp, pass, group, panel and row.
  std::vector<std::uint16_t> c_rows;
};

/// The quarter of the banks in which a pair of this row's units lies, relative to other rows'.
/// TMA's 128-byte swizzle puts unit `u` at `u ^ (row % 8)`, and a quarter-warp reads two
/// neighbouring units from each of a chunk's four rows.
constexpr int bank_class(int row) { return row / 2 % 4; }

Schedule make_schedule(const matmul::Product& product, const Boxes& boxes, const Layout& layout);

}  // namespace kiln::ptx::panel
