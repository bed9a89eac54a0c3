#pragma once

#include <optional>

#include "ops/matmul/frame.hpp"
#include "ops/matmul/panel/model.hpp"
#include "ops/matmul/panel/schedule.hpp"

namespace kiln::matmul::panel {

/// One slab of a tile, on its way into a stage.
struct Slab {
  /// Where a box starts in B.
  struct Source {
    Value term;
    Value row;
  };

  const Boxes* boxes;
  Value first_column;
  Value columns;  ///< Those within n.
  Value first_box;
  Value box_count;
  std::optional<Pointer> script;  ///< To copy with it, if scripts are streamed.

  /// Of the slab's own box number `box`.
  Source source_of(Builder& builder, const Value& box) const;
};

/// Whether B is packed, and each of its columns starts on a unit if the first does.
bool has_whole_units(const Product& product);

/// What a feed brings into shared memory: the schedule once, and then each tile's slabs in turn.
struct Cargo {
  Builder& k;
  const Target& target;
  const Product& product;
  const Layout& layout;
  const Schedule& schedule;
  const Frame& frame;
  Pointer resident;
  Pointer scripts;
  /// A block's first tile has its own number. It draws each further one from this counter, which
  /// keeps the tiles in flight close together in DRAM, and is worth 3 to 5%. Each tile that is
  /// taken causes one draw, and the last draw leaves 0 for the next launch.
  Pointer counter;
  Value tiles;
  Cache hint;

  int tile_columns() const;
  Slab slab(const Value& tile, const Value& turn) const;
};

/// The warps of a panel kernel that produce, and the stages through which they feed the others.
/// They are the block's last.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Whether it needs rows that start at multiples of 16 bytes.
  virtual bool is_aligned() const = 0;
  virtual Boxes cover(const Product& product) const = 0;
  /// Refuses a product that it cannot feed.
  virtual void amend(Wishes& wishes, const Product& product) const = 0;

  /// Declares what it needs, sets the producers going, and returns the schedule's place in shared
  /// memory. `cargo` lasts as long as the calls below.
  virtual Pointer start(const Cargo& cargo) = 0;
  /// Whether the thread is a consumer, of those that run the code after `start`.
  virtual Value consumes() const = 0;
  /// A barrier of all that run that code.
  virtual void synchronize() = 0;

  /// Until the current stage is full. It may be called again.
  virtual void wait() = 0;
  /// Of the current stage. After the block's last tile comes one that does not exist.
  virtual Value tile() const = 0;
  virtual Pointer data() const = 0;
  virtual Pointer script() const = 0;
  /// Gives the current stage back, and moves on.
  virtual void release() = 0;
};

}  // namespace kiln::matmul::panel
