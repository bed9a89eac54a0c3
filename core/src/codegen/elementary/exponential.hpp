#pragma once

#include "codegen/elementary/toolkit.hpp"
#include "codegen/elementary/wide.hpp"

namespace kiln::builder::elementary {

/// exp(x), within about 0.3 ulp before its last rounding. So a result that the format holds is
/// exact. `x.low` may be anything if `x.high` is out of range.
Value exp_of_wide(const Wide& x, const Format& format);

/// expm1(x) as a product, so that what is made of it need not overflow early. `scale` is a power of
/// two. It is 1 until `part` nears 2^64, beside which the 1 that is subtracted no longer shows.
struct ScaledExpm1 {
  Value part;
  Value scale;
};
ScaledExpm1 scaled_expm1(const Value& x, const Format& format);

}  // namespace kiln::builder::elementary
