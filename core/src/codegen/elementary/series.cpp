#include "codegen/elementary/series.hpp"

#include <array>

namespace kiln::builder::elementary {

Value polynomial(const Value& x, int terms, const Series& series) {
  Value sum = series(terms - 1);
  for (int i = terms - 2; i >= 0; --i) sum = fma(sum, x, series(i));
  return sum;
}

/// Lanczos's economization. From the top down, it removes each term x^n by subtracting a multiple
/// of the interval's Chebyshev polynomial of degree n, which is the least change that can do so.
Value economized(const Value& x, double upper, int terms, const Series& series) {
  constexpr int all_terms = 32;
  std::array<double, all_terms> changes{};
  for (int n = all_terms - 1; n >= terms; --n) {
    double chebyshev = series(n) + changes[n];
    for (int k = n; k > 0; --k) {
      chebyshev *= -upper * k * (2 * k - 1) / (2 * (n + k - 1) * (n - k + 1));
      changes[k - 1] -= chebyshev;
    }
  }
  return polynomial(x, terms, [&](int i) { return series(i) + changes[i]; });
}

double inverse_factorial(int n) {
  double factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / factorial;
}

double binomial_series(double power, int i) {
  double coefficient = 1;
  for (int k = 0; k < i; ++k) coefficient = coefficient * (power + k) / (k + 1);
  return coefficient;
}

}  // namespace kiln::builder::elementary
