#pragma once

#include <memory>
#include <optional>

#include "ops/matmul/frame.hpp"
#include "ptx/panel/tiling.hpp"
#include "ptx/ring.hpp"

namespace kiln::ptx::panel {

/// One slab of a tile, on its way into the ring's current stage. There it is laid out by strip and
/// then by row, with each row's 16-byte units swizzled as `unit ^ (row % 8)`.
struct Slab {
  /// Where a box starts in B.
  struct Source {
    Value term;
    Value row;
  };

  const Boxes* boxes;
  Value first_column;
  Value first_box;
  Value box_count;
  int strips;
  int strip_stride;               ///< In bytes.
  std::optional<Pointer> script;  ///< To copy with it, if scripts are streamed.
  int script_bytes;

  /// Of the slab's own box number `box`.
  Source source_of(Builder& builder, const Value& box) const;
};

/// How a panel kernel's producers bring B into shared memory.
class Feed {
 public:
  virtual ~Feed() = default;

  /// The threads that produce. Each arrives once at a stage's `full` barrier.
  virtual int threads() const = 0;
  /// Declares parameters of its own, after the tables.
  virtual void declare(Builder& /*builder*/) {}
  /// Runs once the ring's barriers are initialised, in the thread that did it.
  virtual void publish_barriers(Builder& /*builder*/) const {}
  virtual void fill(Builder& builder, const matmul::Frame& frame, const Ring& ring,
                    const Value& producer, const Slab& slab) const = 0;
  /// Runs in each producer before it ends.
  virtual void finish(Builder& /*builder*/) const {}
};

/// Boxes must have 8 rows. `columns` are copied at once.
std::unique_ptr<Feed> async_feed(const matmul::Product& product, int warps, int columns);
std::unique_ptr<Feed> tma_feed(const matmul::Product& product, Cache hint);

/// What `tma_feed` declares: a tensor map for each B.
std::vector<Argument> tensor_maps(std::span<const Array> b, int element_bytes, int box_rows);

}  // namespace kiln::ptx::panel
