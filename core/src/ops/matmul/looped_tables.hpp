// The operator as the looped kernel reads it.
//
// Rows are clustered into panels, one for each team of a block. A block's panels are a pass. The
// rows of B that a pass uses are cut into slabs that fit shared memory, and for each slab a team
// has a list of entries: a row of B, and the panel's coefficients for it.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/matmul/product.hpp"

namespace kiln::matmul {

struct LoopedTables {
  static constexpr std::uint32_t no_row = 0xffff'ffff;
  static constexpr int term_shift = 16;  ///< A row of B is `term << term_shift | row`.

  int slab_rows = 0;  ///< 0 if B is not staged: a pass then has one slab, of all that it uses.
  int most_slab_entries = 1;
  std::vector<std::uint32_t> first_slab{0};   ///< By pass, and one past the last.
  std::vector<std::uint32_t> slab_sources;    ///< The rows of B, `slab_rows` for each slab.
  std::vector<std::uint32_t> first_entry{0};  ///< By slab and team, and one past the last.
  /// A place in the slab or, if not staged, a row of B. `unroll` more follow, for reading ahead.
  std::vector<std::uint32_t> entry_rows;
  std::vector<double> entry_values;   ///< `panel_rows` for each entry.
  std::vector<std::uint32_t> c_rows;  ///< By pass, team and place in the panel.

  int passes() const { return static_cast<int>(first_slab.size()) - 1; }
};

struct LoopedLayout {
  int teams;
  int panel_rows;
  int max_slab_rows;  ///< A multiple of `teams`, or 0.
  int unroll;         ///< Lists are padded with zeros to a multiple of this.
};

LoopedTables make_looped_tables(const Product& product, const LoopedLayout& layout);

}  // namespace kiln::matmul
