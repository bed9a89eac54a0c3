// Arithmetic with about twice a format's digits.
#pragma once

#include "kiln/builder/value.hpp"

namespace kiln::builder::elementary {

/// The sum of `high` and `low`, which is within some ulp of `high` in size.
struct Wide {
  Value high;
  Value low;
};

/// Exact, if `|a| >= |b|` or `a` is 0. Neither may be a plain product, which could be fused.
inline Wide ordered_sum(const Value& a, const Value& b) {
  const Value high = a + b;
  return {high, (a - high) + b};
}

inline Wide ordered_sum(const Wide& a, const Wide& b) {
  const Wide sum = ordered_sum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

/// A product that stays rounded, since no compiler fuses an fma with a later sum. Nor may it drop
/// the 0, which turns -0 into 0.
inline Value rounded_product(const Value& a, const Value& b) { return fma(a, b, 0); }

inline Wide wide_product(const Value& a, const Value& b) {
  const Value high = rounded_product(a, b);
  return {high, fma(a, b, -high)};
}

inline Wide wide_product(const Value& a, const Wide& b) {
  const Wide product = wide_product(a, b.high);
  return {product.high, fma(a, b.low, product.low)};
}

inline Wide wide_product(const Wide& a, const Wide& b) {
  const Wide product = wide_product(a.high, b);
  return {product.high, fma(a.low, b.high, product.low)};
}

}  // namespace kiln::builder::elementary
