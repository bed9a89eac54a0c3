#pragma once

#include <optional>

#include "ops/matmul/panel/tiling.hpp"

namespace kiln::matmul::panel {

/// What a config fixes. The model chooses the rest.
struct Wishes {
  std::optional<int> warps, width, panels, stages, ring_kb, value_bytes, streamed;
  int unroll = 4;
  int residents = 1;
  int producer_warps = 1;
  /// Whether all warps change stage together, so that a stage is refilled only as the next arrives.
  bool in_lockstep = false;
  bool stages_c = false;
  bool needs_whole_tiles = false;  ///< Whether a tile must be one slab.
};

/// The layout that the model expects to be fastest. Refuses if none fits.
Layout choose_layout(const Product& product, const Boxes& boxes, const Target& target,
                     const Wishes& wishes);

}  // namespace kiln::matmul::panel
