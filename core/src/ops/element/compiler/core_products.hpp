// The passes of one strand, on matrix cores.
//
// A product holds one side whole in registers. One that holds its operand gives its result a tile
// at a time, on demand. One that holds its result must first be fed each slot of its operand. So a
// field that is larger than those before and after it never exists whole.
#pragma once

#include <tuple>

#include "ops/element/compiler/places.hpp"

namespace kiln::element::compiler {

class CoreProducts {
 public:
  using Operands = std::function<Value(int field, Slot slot)>;

  /// `operands` gives the slots of whole lines, which `whole` describes.
  CoreProducts(Frame& frame, const Seating& seating, const Seating& whole, Operands operands);

  bool must_be_fed(int field) const;
  /// The slots of a product's operand.
  int slots_to_feed(int field) const;
  /// Terms of one sum that are fed together share their result, which the first of them gives.
  void feed(const Indices& fields, int slot);

  Value result(int field, Slot slot);

  /// Products that follow each other share weights. This keeps them from being held for long.
  void forget_weights() { weights_.clear(); }

 private:
  struct Term {
    int field;
    int sum;  ///< The field whose tiles it adds to.
  };

  /// A thread's share of a tile, line by line.
  tiles::Tile& tile_of(int field, int tile);
  tiles::Tile operand_of(int field, int slot);
  Value weight_of(int matrix, int tile, int slot);
  /// Adds one slot's share to a tile of each term's sum. There are one or two, of the same matrix.
  void multiply(std::span<const Term> terms, int tile, int slot);

  Frame& frame_;
  const Core& core_;
  const Seating& seating_;
  const Seating& whole_;
  Operands operands_;
  std::map<std::pair<int, int>, tiles::Tile> tiles_;
  std::map<std::tuple<int, int, int>, Value> weights_;
};

}  // namespace kiln::element::compiler
