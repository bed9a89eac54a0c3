// How a panel kernel divides its work. kernel.cpp says how it runs.
//
//   strip     16 bytes of a row of B or C for each row of the matrix core's A that has its own
//             threads: 128 bytes on NVIDIA's, and 256 on AMD's
//   tile      the strips that a block computes at once
//   box       consecutive rows of one term's B, copied as a unit
//   slab      the boxes of a tile that fill one stage of shared memory
//   panel     as many rows of A as the matrix core's D has columns
//   group     panels that share one list of columns
//   chunk     any 4 columns of that list: one mma for each panel and part of a strip
//   fragment  a panel's values for a chunk, one for each thread of a warp
//   pass      the groups that the warps keep in registers at once
//
// A stage holds a slab row by row, with each row's units swizzled as `unit ^ (row % 8)`. If B is
// transposed it holds the slab column by column, as B does, so that copies stay wide.
#pragma once

#include <numeric>
#include <vector>

#include "ops/matmul/cluster.hpp"

namespace kiln::matmul::panel {

constexpr int chunk_columns = 4;
constexpr int unit_bytes = 16;
constexpr int sector_bytes = 32;  ///< The least of C that is worth storing.

/// What the matrix core fixes. The product is transposed, so that B is the instruction's A.
struct Geometry {
  /// Refuses a target with no matrix core that takes a chunk.
  explicit Geometry(const Target& target);

  MatrixCore core;
  int warp_size;
  int panel_rows;
  int units;  ///< In a strip.

  int strip_bytes() const { return units * unit_bytes; }
};

/// Boxes of one height that cover each term's B, from the first row that A uses to the last, or all
/// of a transposed one.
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

Boxes cover_with_boxes(const Product& product, int rows);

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
  /// Whether a tile of a packed C is put together in shared memory, and then stored in one run.
  bool stages_c = false;

  int warps() const { return row_warps * teams; }
  int width() const { return teams * strips; }
  bool indexed() const { return value_bytes == 2; }
  /// Whether one stage serves all of a tile's passes. If not, each pass takes every slab anew.
  bool holds_tile() const { return slabs == 1 && !streamed; }
  int turns() const { return holds_tile() ? 1 : passes * slabs; }
  int chunk_bytes(const Geometry& g) const {
    return 2 * chunk_columns + panels * g.warp_size * value_bytes;
  }
};

struct Layout {
  Geometry geometry;
  Boxes boxes;
  Tiling tiling{};
  std::vector<Group> groups{};
  /// If fragments are indices: zero, then A's other values, ascending.
  std::vector<double> values{};
  /// If B is transposed, the values from one column of a slab to the next; otherwise 0.
  int pitch = 0;
  /// Whether a slab is an exact copy of its tile of B, which is one run of memory.
  bool is_flat = false;
  /// Whether a thread writes two neighbouring rows of a transposed C at once.
  bool pairs_rows = false;
  /// The place in a panel of the row that each column of the matrix core's D stands for.
  std::vector<int> row_order{};

  int consumers() const { return tiling.warps() * geometry.warp_size; }
  /// The bytes between two strips of a slab.
  int strip_stride() const {
    return (pitch > 0 ? pitch : tiling.slab_boxes * boxes.rows) * geometry.strip_bytes();
  }
  int slab_bytes() const { return tiling.width() * strip_stride(); }

  /// The row of C that a column of D stands for, counted through a group's panels; or -1.
  int row_of(const Group& group, int column) const;

  /// The column of a strip that is number `i` of a unit. It is a sum of parts for the unit's bits
  /// and for `i`. In a transposed slab, those of four neighbouring units start 4 banks apart,
  /// which leaves the banks between them to a chunk's four rows.
  template <class Number>
  Number column_of(const Number& unit, int i, int unit_columns) const {
    if (pitch == 0) return unit * unit_columns + i;
    const int spread = chunk_columns / std::gcd(pitch, chunk_columns);
    const Number place = unit + geometry.units * i;
    return place % 4 * spread + place / 4 % spread + place / (4 * spread) * (4 * spread);
  }
};

/// What a transposed slab's columns are padded by, unless it is flat. Boxes have a multiple of 8
/// rows, so the pitch is then an odd multiple of 4.
constexpr int column_padding = 4;

/// Completes a layout for where the operands lie, given whether they are aligned.
void fit_to_operands(Layout& layout, const Product& product, bool is_aligned);

}  // namespace kiln::matmul::panel
