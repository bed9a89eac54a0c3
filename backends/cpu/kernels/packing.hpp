// How the family `packed` cuts a product, and the tables that its kernel follows.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/matmul/cluster.hpp"
#include "ops/parameters.hpp"

namespace kiln::cpu {

/// A tile of columns is a few strips wide. One step computes a strip of a group of rows, which is
/// `rows` x `vectors` registers.
struct Packing {
  /// A group's record has these words, and then its rows of C.
  static constexpr int first_entry = 0, end_entry = 1, row_count = 2, tiles_on = 3, words = 4;

  Packing(const matmul::Product& product, const Target& target, const Parameters& parameters);

  int lanes;
  int rows = 1;
  int vectors = 1;
  int strips = 1;
  int rows_ahead = 0;          ///< How far prefetches of B run ahead of its packing.
  int groups_ahead = 0;        ///< How far those of C run ahead of its stores.
  int streaming = 0;           ///< 0 for never, 1 for operands beyond the caches, and 2 for always.
  std::vector<int> used_rows;  ///< Of B. Each has a slot in a packed strip.
  std::vector<matmul::Group> groups;

  int strip_columns() const { return vectors * lanes; }
  int tile_columns() const { return strips * strip_columns(); }
  int slots() const { return static_cast<int>(used_rows.size()); }
  int record_words() const { return words + rows; }

  /// The groups' records. Each entry's place in a packed strip. Its weight in each of the group's
  /// rows. And for each slot its term, its row, and how many tiles further on it is. The first and
  /// the last table go round again as far as prefetches look.
  std::vector<Bytes> tables(const matmul::Product& product) const;

 private:
  void choose_registers(const matmul::Product& product, const Target& target,
                        std::optional<int> given_rows, std::optional<int> given_vectors);
};

}  // namespace kiln::cpu
