#pragma once

#include "codegen/elementary/toolkit.hpp"
#include "codegen/elementary/wide.hpp"

namespace kiln::builder::elementary {

/// x = 2^e * (1 + f), with 1 + f within a factor of sqrt(2) of 1.
struct Decomposed {
  Value e;
  Value f;
};
/// For a positive and finite `x`.
Decomposed decompose(const Value& x, const Format& format);

/// log(x), with about 11 bits more than the format has.
Wide wide_log(const Value& x, const Format& format);
/// log((1 + x) * 2^doublings).
Value log1p_doubled(const Value& x, const Value& doublings, const Format& format);

}  // namespace kiln::builder::elementary
