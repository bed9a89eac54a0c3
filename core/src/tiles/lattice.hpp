#pragma once

#include <span>
#include <string>
#include <vector>

#include "tiles/stages.hpp"

namespace kiln::tiles {

/// Some axes whose lengths and strides come at bind. An index counts through them, the first
/// fastest.
class Lattice {
 public:
  /// Declares the parameters that `append_lengths` fills.
  Lattice(Builder& builder, const std::string& name, int axes);

  /// Declares an array's stride along each axis, as parameters.
  Tile strides(const std::string& name, Scalar scalar = Scalar::i64) const;
  /// Where that array's entry of a u32 index lies.
  Pointer at(const Pointer& first, const Tile& strides, const Value& index) const;

 private:
  Builder* k_;
  int axes_;
  Tile lengths_;  // Of all axes but the last, which takes what is left of an index.
};

/// Both take `count` axes from `first` on.
void append_lengths(std::vector<Argument>& arguments, const Axes& shape, std::size_t first,
                    std::size_t count);
void append_strides(std::vector<Argument>& arguments, const Axes& strides, std::size_t first,
                    std::size_t count);

}  // namespace kiln::tiles
