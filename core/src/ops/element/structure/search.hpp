// Chooses a form for a matrix.
//
// It tries a selection, a Kronecker product, a grid of products, and layers of lines, and looks
// into the smaller matrices that those are made of in the same way. Each step checks only itself,
// and their errors can add up, so the form that results is multiplied out and checked as a whole.
#pragma once

#include <optional>
#include <vector>

#include "ops/element/structure/form.hpp"
#include "ops/element/structure/kronecker.hpp"

namespace kiln::element::structure {

/// One search serves a whole graph, so that its matrices can share factors.
class Search {
 public:
  /// Each row of the form is within `tolerance` of the matrix's, relative to that row's 1-norm.
  Form find(const Constant& matrix, double tolerance);

 private:
  Form best_form(const Block& block, int depth) const;
  std::optional<Form> as_selection(const Block& block) const;
  std::optional<Form> as_product(const Block& block, int depth) const;
  std::optional<Form> as_grid(const Block& block, const std::vector<Range>& rows,
                              const std::vector<Range>& columns, int depth) const;
  std::optional<Form> as_any_grid(const Block& block, double to_beat, int depth) const;
  std::optional<Form> as_layers(const Block& block, int depth) const;

  void share_factors(Form& form, double tolerance);

  /// The share of the slack that one step may use to drop noise, or to make two matrices equal.
  double share_ = 1;
  std::vector<Constant> known_factors_;
};

}  // namespace kiln::element::structure
