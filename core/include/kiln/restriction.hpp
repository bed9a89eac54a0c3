/// @file
/// From a mesh's vectors to its elements, and back.
#pragma once

#include <cstdint>
#include <span>

#include "kiln/handle.hpp"
#include "kiln/view.hpp"

namespace kiln {

namespace detail {
struct RestrictionState;
}

/// Says which entry of a vector each point of each element is. As an argument of an element
/// function it gathers from the vector. As a result it makes the vector the sum over the elements,
/// and an entry that no element touches 0. Threads can share it.
class KILN_API Restriction : public detail::Handle<detail::RestrictionState> {
 public:
  enum class Sums {
    ordered,  ///< Element by element, so that every run gives the same bits.
    atomic,   ///< In any order, which is faster and needs no workspace.
  };

  /// The limit on `size`, and on elements times points.
  static constexpr std::int64_t max_entries = 2'147'483'647;

  /// Checks and copies `index`, which has a row of `points` for each element. An index is below
  /// `size`. A negative one reads 0 and writes nothing.
  Restriction(std::span<const std::int32_t> index, std::int64_t points, std::int64_t size,
              Sums sums = Sums::ordered);
  Restriction(std::span<const std::int64_t> index, std::int64_t points, std::int64_t size,
              Sums sums = Sums::ordered);

  std::int64_t elements() const { return std::ssize(index()) / points(); }
  std::int64_t points() const;
  std::int64_t size() const;
  Sums sums() const;
  /// With -1 for each negative index.
  std::span<const std::int32_t> index() const;

  /// The elements' view of a strided view of (components..., size). The first call for a device
  /// copies the index there.
  View operator()(const View& vectors) const;
  /// The same for a matrix with a row for each component. One row is an array with no components.
  View operator()(const Matrix& vectors) const;
};

}  // namespace kiln
