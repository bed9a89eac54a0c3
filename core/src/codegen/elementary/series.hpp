// Every polynomial comes from a Taylor series, while the kernel is recorded. None is in a table.
#pragma once

#include <functional>

#include "kiln/builder/value.hpp"

namespace kiln::builder::elementary {

/// Gives the coefficient of `x^i`.
using Series = std::function<double(int i)>;

/// The first terms of a series, by Horner's rule.
Value polynomial(const Value& x, int terms, const Series& series);
/// Close to the best polynomial of so many terms for `x` from 0 to `upper`. The series must have
/// converged there by its 32nd term.
Value economized(const Value& x, double upper, int terms, const Series& series);

double inverse_factorial(int n);
/// The coefficient of `x^i` in `(1 - x)^-power`.
double binomial_series(double power, int i);
inline double alternating(int i) { return i % 2 == 0 ? 1 : -1; }

}  // namespace kiln::builder::elementary
