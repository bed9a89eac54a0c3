// A matrix, written in terms of smaller ones.
#pragma once

#include <span>
#include <vector>

#include "ops/element/structure/block.hpp"

namespace kiln::element::structure {

/// Entry (i, j) of the form is entry (`rows[i]`, `columns[j]`) of the whole. It is a template so
/// that it can come before `Form`, which holds parts.
template <class Inner>
struct Placed {
  Indices rows;
  Indices columns;
  Inner form;
};

struct Form;
using Part = Placed<Form>;

struct Form {
  enum class Kind {
    plain,      ///< `matrix`, which takes a pass.
    selection,  ///< `matrix`, with at most one entry in a row. It takes a gather and a multiply.
    product,    ///< The Kronecker product of `factors`, none of which is a product.
    sum,        ///< `parts`, which do not overlap, and zero elsewhere.
  };

  Kind kind;
  int rows;
  int columns;
  Constant matrix{};
  std::vector<Form> factors{};
  std::vector<Part> parts{};
};

/// A selection if it can be, and otherwise plain.
Form form_of(Constant matrix);
/// Joins neighbouring selections, and moves their common scale into a plain factor.
Form product_of(std::vector<Form> factors);

/// The matrix that a form stands for. Within a row, the columns come in any order.
Constant expanded(const Form& form);

/// The order in which a product's factors keep its fields smallest.
Indices cheapest_order(const Form& product);

/// An estimate of the time to apply a form, in multiply-adds. It only has to rank forms.
double cost_of(const Form& form);
double cost_of_plain(int rows, int columns, int nonzeros);

/// Whether each index is one more than the one before.
bool is_run(const Indices& index);

}  // namespace kiln::element::structure
