// What every matmul kernel has in common: its first parameters, and how a sum becomes C.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/grid.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/product.hpp"
#include "ops/parameters.hpp"
#include "tiles/stages.hpp"

namespace kiln::matmul {

using codegen::Builder;
using codegen::Cache;
using codegen::Pointer;
using codegen::Scalar;
using codegen::scalar_of;
using codegen::Value;
using codegen::Variable;
using tiles::Place;
using tiles::Tile;
using tiles::View;

/// Declares the parameters `n`, the batch's lengths, each term's B, C, and the factors that come at
/// bind. The arrays' columns are a view's elements, and their rows its points.
class Frame {
 public:
  /// Each matrix of a batch starts at a column that is a `multiple`, which leaves gaps between
  /// them.
  Frame(Builder& builder, const Product& product, int multiple = 1);

  /// The columns of all the batch, and those of each matrix. Both count the gaps.
  const Value& n() const { return n_; }
  const Value& matrix_columns() const { return lengths_.empty() ? n_ : lengths_[0]; }
  /// Whether a column is within n, and in no gap.
  Value has(const Value& column) const;
  /// The same arrays, from `column` on.
  Frame at(const Value& column) const;
  /// For a candidate that `needs_near_rows`.
  void assume_near_rows();

  /// The row of B that a column of A multiplies.
  Pointer b(int column) const;
  const View& b_term(int term) const { return b_[term]; }
  /// The B of a term that is known only at run time.
  View b_of_term(const Value& term) const;
  const View& c() const { return c_; }

  /// For a `TiledGenerator`'s kernel, before it awaits the one ahead: asks the cache for what the
  /// block's tile will read, if that is within the launch's first `megabytes`. Memory would else be
  /// idle between the two. What the kernel ahead still writes goes to the same cache, so it is
  /// safe, but to have read that is a waste, hence the limit.
  void prefetch(const Target& target, int tile_columns, int passes, int megabytes) const;

  /// Whether the kernel may read C, and whether this launch does.
  bool reads_c() const { return product_->beta != 0; }
  Value needs_c() const;
  /// These give 0, and read nothing, if the launch does not need C.
  Value load_c(const Pointer& at, int lanes = 1) const;
  Tile load_c(std::vector<Place> places, int lanes, Cache cache = Cache::normal) const;

  /// Whether a sum can start from `beta * C`, and so need not read C when it ends.
  bool can_start_from_c() const {
    return reads_c() && product_->alpha == 1 && product_->scalars == 0;
  }
  Value times_beta(const Value& old_c) const;
  /// `alpha * sum + beta * old_c`.
  Value result(const Value& sum, const std::optional<Value>& old_c) const;

 private:
  std::vector<Value> declare_lengths(int multiple);

  Builder* k_;
  const Product* product_;
  Value n_;
  std::optional<Value> filled_;  // Of each matrix's columns, if a gap follows them.
  std::vector<Value> lengths_;   // Of all axes that the columns run through but the slowest.
  std::vector<View> b_;
  View c_;
  Value alpha_;
  Value beta_;
};

/// What `frame_arguments` needs in a candidate's layout.
Parameters frame_layout(const Product& product);
/// The arguments for a frame's parameters, then the tables.
std::vector<Argument> frame_arguments(const Parameters& layout, const Operands& operands);
/// A frame's `n`.
std::int64_t columns_of(const Operands& operands);

/// The parameter `columns`: how many neighbouring columns a thread moves in one access.
int read_columns(ParameterReader& reader);
/// The parameter `fit`.
int read_fit(ParameterReader& reader);
/// The parameter `prefetch_mb`.
int read_prefetch(ParameterReader& reader);
/// Refuses more than one, unless they lie side by side.
void check_columns(const Product& product, int columns);
/// From the parameter `aligned`: how many values of a packed operand a thread copies at once.
int read_copy_lanes(ParameterReader& reader, const Product& product);

/// Prints a kernel whose threads access `columns` at once, and whose blocks cover `block_columns`.
Candidate make_candidate(const Builder& builder, const Product& product, const Target& target,
                         int columns, int block_columns);

/// The target as a kernel of this route uses it.
Target with_route(Target target, Route route);

/// A family whose grid has a block for each tile of columns, or for each of a tile's `passes`.
class TiledGenerator : public Generator {
 public:
  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const final;
};

/// For a kernel with `residents` blocks on each multiprocessor, which draw tiles from a counter
/// that follows the tables among its parameters.
Binding bind_persistent(const Target& target, const Parameters& layout, const Operands& operands);

}  // namespace kiln::matmul
