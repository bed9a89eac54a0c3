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

/// Declares the parameters `n`, each term's B and then C. Their columns are a view's elements, and
/// their rows its points.
class Frame {
 public:
  Frame(Builder& builder, const Product& product);

  const Value& n() const { return n_; }
  /// The same arrays, from `column` on.
  Frame at(const Value& column) const;

  /// The row of B that a column of A multiplies.
  Pointer b(int column) const;
  /// The B of a term that is known only at run time.
  View b_of_term(const Value& term) const;
  const View& c() const { return c_; }

  bool reads_c() const { return product_->beta != 0; }
  /// Whether a sum can start from `beta * C`, and so need not read C when it ends.
  bool can_start_from_c() const { return reads_c() && product_->alpha == 1; }
  Value times_beta(const Value& old_c) const;
  /// `alpha * sum + beta * old_c`.
  Value result(const Value& sum, const std::optional<Value>& old_c) const;

 private:
  const Product* product_;
  Value n_;
  std::vector<View> b_;
  View c_;
};

/// The arguments for a frame's parameters, then the tables.
std::vector<Argument> frame_arguments(const Operands& operands);

/// The parameter `columns`: how many neighbouring columns a thread moves in one access.
int read_columns(ParameterReader& reader);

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

}  // namespace kiln::matmul
