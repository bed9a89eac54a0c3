// How a panel kernel divides its work. kernel.cpp says how it runs.
//
//   strip     128 bytes of a row of B or C: 16 columns in f64, 32 in f32
//   tile      the strips that a block computes at once
//   box       consecutive rows of one term's B, copied as a unit
//   slab      the boxes of a tile that fill one stage of shared memory
//   panel     8 rows of A
//   group     panels that share one list of columns
//   chunk     any 4 columns of that list: one mma for each panel and 16 columns of B
//   fragment  a panel's 8 x 4 values for a chunk, one for each lane
//   pass      the groups that the warps keep in registers at once
#pragma once

#include <vector>

#include "ops/matmul/cluster.hpp"

namespace kiln::ptx::panel {

constexpr int warp_size = 32;
constexpr int strip_bytes = 128;
constexpr int panel_rows = 8;
constexpr int chunk_columns = 4;

/// Boxes of one height that cover each term's B, from the first row that A uses to the last.
struct Boxes {
  struct Run {
    int term;
    int first_row;
    int first_box;
  };

  int rows = 0;
  int count = 0;
  std::vector<Run> runs{};
  std::vector<int> place{};  ///< For each used column of A, its row in the boxes laid end to end.
};

Boxes cover_with_boxes(const matmul::Product& product, int rows);

struct Tiling {
  int row_warps = 1;  ///< Each has its own groups.
  int teams = 1;      ///< Copies of those warps, each with its own strips.
  int strips = 1;     ///< For a warp.
  int panels = 1;     ///< In a group.
  int groups = 1;     ///< For a warp, in a pass.
  int passes = 1;
  int unroll = 1;  ///< Chunks in a turn of the inner loop: a power of two.
  int stages = 2;
  int slab_boxes = 1;
  int slabs = 1;
  int residents = 1;  ///< Blocks on a multiprocessor.
  /// Of a fragment's element: 8 for an f64, 4 for an f32, 2 for an index into A's distinct values.
  int value_bytes = 8;
  /// Whether the fragments come through the ring with each slab, or stay in shared memory.
  bool streamed = false;

  int warps() const { return row_warps * teams; }
  int width() const { return teams * strips; }
  bool indexed() const { return value_bytes == 2; }
  /// Whether one stage serves all of a tile's passes. If not, each pass takes every slab anew.
  bool holds_tile() const { return slabs == 1 && !streamed; }
  int chunk_bytes() const { return 2 * chunk_columns + panels * warp_size * value_bytes; }
};

struct Layout {
  Tiling tiling;
  std::vector<matmul::Group> groups;
  std::vector<double>
      values;  ///< If fragments are indices: zero, then A's other values, ascending.
};

}  // namespace kiln::ptx::panel
