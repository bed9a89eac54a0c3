// The operator as a panel kernel reads it from shared memory.
//
// Each pass and slab has a script. Its header has a word for each warp and group, which gives the
// place and the number of that group's chunks. A chunk is four 16-bit offsets and then a fragment
// for each panel, with a value for each thread, as the matrix core lays out its B.
// An offset says where its column's row of B starts in a strip of the slab, in units of 16 bytes:
// unit `u` of that row is at `offset ^ u`. In a transposed slab it is simply the row.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ops/matmul/panel/tiling.hpp"

namespace kiln::matmul::panel {

struct Schedule {
  static constexpr std::uint16_t no_row = 0xffff;
  /// A header's word is `count << count_shift | place`. The place is in bytes from the start of
  /// `resident` or, if scripts are streamed, of the script.
  static constexpr int count_shift = 18;

  /// Stays in shared memory. It starts with the 16-bit rows of C, by pass, warp, group and panel.
  Bytes resident;
  int values_at = 0;   ///< A's distinct values, if fragments are indices.
  int headers_at = 0;  ///< The scripts' headers, by pass and slab, unless they are streamed.

  Bytes streamed;  ///< Scripts of `script_bytes` each, by pass and slab.
  int script_bytes = 0;
};

/// The quarter of the banks in which a pair of this row's units lies, relative to other rows'.
/// TMA's 128-byte swizzle puts unit `u` at `u ^ (row % 8)`, and a quarter-warp reads two
/// neighbouring units from each of a chunk's four rows.
constexpr int bank_class(int row) { return row / 2 % 4; }

Schedule make_schedule(const Product& product, const Layout& layout);

/// Columns of A. One that is `vacant` has zeros.
using Chunk = std::array<int, chunk_columns>;
constexpr int vacant = -1;

template <class T>
void append(Bytes& bytes, T value) {
  for (const std::byte byte : std::as_bytes(std::span(&value, 1))) bytes.push_back(byte);
}

/// Appends the 16-bit row of C for each row of a group's panels.
void append_rows(Bytes& bytes, const Layout& layout, const Group& group);
/// A chunk's fragments, panel by panel.
std::vector<double> fragments_of(const Product& product, const Layout& layout, const Group& group,
                                 const Chunk& chunk);

}  // namespace kiln::matmul::panel
