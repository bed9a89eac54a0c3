#pragma once

#include "ptx/panel/feed.hpp"

namespace kiln::ptx::panel {

struct KernelOptions {
  int columns;  ///< Of C, in one access.
  /// Whether blocks draw tiles from a counter, rather than take every so-manyth. That keeps the
  /// tiles in flight close together in DRAM, and is worth 3 to 5%. It needs a feed of one thread,
  /// and a workspace as the last argument.
  bool dynamic;
  Cache hint;  ///< For C.
};

Candidate build_kernel(const matmul::Product& product, const Target& target, const Boxes& boxes,
                       const Layout& layout, Feed& feed, const KernelOptions& options);

}  // namespace kiln::ptx::panel
