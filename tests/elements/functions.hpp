// Element functions that between them take every path of the compiler.
#pragma once

#include "kiln/element.hpp"

namespace kiln::test {

/// With `nodes` and `points` along each axis, and bases that have parities, as real ones do.
element::Function hexahedral_poisson(int nodes, int points);
element::Function hexahedral_mass(int nodes, int points);
/// With three dense matrices, and their transposes.
element::Function tetrahedral_poisson(int nodes, int points);
/// Several components through dense matrices, with a matrix for each element between them.
element::Function volume_term(int nodes, int components);
/// Each component is lifted from its faces, added to itself, and scaled by what all share, which
/// has as many components. `last_factor` sets the last component apart, unless it is 1.
element::Function lifted_components(int nodes, int components, double last_factor = 1);
/// A gradient, with its metric, goes both to the faces and through a flux to the divergence.
element::Function viscous_term(int nodes, int components);
/// A matrix for each element times a vector, column by column.
element::Function own_matrix(int order);
/// Dense triangles along lines, with a quotient that is NaN wherever a matrix core pads.
element::Function prism_quotient(int triangle, int layers);
/// Sums, extremes, slices and a constant, with three results.
element::Function sensor(int points);
/// An unstructured matrix, too large for code and too sparse for matrix cores.
element::Function sparse_product(int rows, int columns);

/// Two components that swap and shift, so that each entry overwrites one that another thread needs.
element::Function exchange(int points);

element::Function random_function(unsigned seed);

}  // namespace kiln::test
