#pragma once

#include "ptx/panel/feed.hpp"

namespace kiln::ptx::panel {

struct KernelOptions {
  int columns;   ///< Of C, in one access.
  bool early_c;  ///< Whether sums start from C. If not, C is prefetched then, and added at the end.
  /// Whether blocks draw tiles from a counter, rather than take every so-manyth. Needs a feed of
  /// one thread, and a workspace as the last argument.
  bool dynamic;
  Cache hint;
};

Candidate build_kernel(const matmul::Product& product, const Target& target, const Boxes& boxes,
                       const Layout& layout, Feed& feed, const KernelOptions& options);

}  // namespace kiln::ptx::panel
