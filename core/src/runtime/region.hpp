#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <string_view>

#include "kiln/view.hpp"

namespace kiln {

/// The bytes that a view covers: for an indexed one, its whole vector.
///
/// Views that interleave do not overlap. The answers are exact, except that strides too tangled to
/// settle in a million tries count as overlapping.
class Region {
 public:
  /// Rejects a view that leaves its buffer, by this name.
  Region(const View& view, std::string_view name);

  bool empty() const { return boxes_.empty(); }
  bool overlaps(const Region& other) const;
  bool overlaps_itself() const;

  /// A distance that may be gone up to `most` times.
  struct Step {
    std::int64_t bytes;
    std::int64_t most;
  };

 private:
  /// All that its steps reach from `first`, the lowest address. They are a view's axes, its blocks,
  /// and the bytes of one value.
  struct Box {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    boost::container::static_vector<Step, Axes::max_size + 2> steps;
  };

  void add_box(const View& view, std::string_view name, const Axes& shape, std::int64_t first_block,
               std::int64_t blocks);
  static bool overlap(const Box& a, const Box& b);
  static bool overlaps_itself(Box box);

  const void* space_;
  boost::container::static_vector<Box, 2> boxes_;  ///< A last block that is not full has its own.
};

}  // namespace kiln
