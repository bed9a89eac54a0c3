// How a panel kernel divides its work. kernel.cpp says how it runs.
//
//   strip  128 bytes of a row of B or C: 16 columns in f64, 32 in f32
//   tile   the strips that a block computes at once
//   box    consecutive rows of one term's B, copied as a unit
//   slab   the boxes of a tile that fill one stage of shared memory
//   panel  8 rows of A
//   group  panels that share one list of columns
//   chunk  any 4 columns of that list: one mma for each panel and 16 columns of B
//   step   the chunks of one turn of the inner loop
//   pass   the groups that a warp keeps in registers at once
#pragma once

#include <optional>
#include <vector>

#include "ops/matmul/cluster.hpp"

namespace kiln::ptx::panel {

constexpr int warp_size = 32;
constexpr int strip_bytes = 128;
constexpr int panel_rows = 8;
constexpr int chunk_columns = 4;

/// The rows of B that A uses, covered by boxes of one height.
struct Boxes {
  int rows = 0;
  std::vector<matmul::Product::Source> starts{};
  std::vector<int> place{};  ///< For each used column of A, its row in the boxes laid end to end.

  int count() const { return static_cast<int>(starts.size()); }
};

Boxes cover_with_boxes(const matmul::Product& product, int rows);

struct Tiling {
  int row_warps = 1;  ///< Each has its own groups.
  int teams = 1;      ///< Copies of those warps, each with its own strips.
  int strips = 1;     ///< For a warp.
  int panels = 1;     ///< In a group.
  int groups = 1;     ///< In a pass.
  int passes = 1;
  int unroll = 1;  ///< Chunks in a step.
  int stages = 2;
  int slab_boxes = 1;
  int slabs = 1;
  int residents = 1;  ///< Blocks on a multiprocessor.
  /// Whether fragments are 16-bit indices into a table of A's distinct values, in shared memory.
  bool indexed = false;

  int warps() const { return row_warps * teams; }
  int width() const { return teams * strips; }
};

/// What a config fixes. The model chooses the rest.
struct Wishes {
  std::optional<int> warps, teams, width, panels, groups, unroll, stages, ring_kb, indexed;
  int residents = 1;
  int producer_warps = 1;
};

struct Layout {
  Tiling tiling;
  std::vector<matmul::Group> groups;
  double cycles = 0;  ///< The model's time for one column, on one multiprocessor.
};

/// The tiling that the model expects to be fastest. Refuses if none fits.
Layout choose_layout(const matmul::Product& product, const Boxes& boxes, const Target& target,
                     const Wishes& wishes);

/// Zero, then A's other values, ascending. Empty if there are too many for an indexed kernel.
std::vector<double> distinct_values(const matmul::Product& product);

}  // namespace kiln::ptx::panel
