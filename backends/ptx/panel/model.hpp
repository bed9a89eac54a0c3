#pragma once

#include <optional>

#include "ptx/panel/tiling.hpp"

namespace kiln::ptx::panel {

/// What a config fixes. The model chooses the rest.
struct Wishes {
  std::optional<int> warps, width, panels, stages, ring_kb, value_bytes, streamed;
  int unroll = 4;
  int residents = 1;
  int producer_warps = 1;
};

/// The layout that the model expects to be fastest. Refuses if none fits.
Layout choose_layout(const matmul::Product& product, const Boxes& boxes, const Target& target,
                     const Wishes& wishes);

}  // namespace kiln::ptx::panel
