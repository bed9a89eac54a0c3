// The f64 matrix cores of CDNA 2 and 3, from AMD's matrix instruction calculator.
#pragma once

#include <string_view>
#include <vector>

#include "kiln/sdk/target.hpp"

namespace kiln::hip {

/// A wave is 4 rows of 16 threads. Its rows share out k and the rows of D.
inline std::vector<MatrixCore> matrix_cores(std::string_view architecture) {
  if (architecture != "gfx90a" && architecture != "gfx942") return {};
  const Fragment::Axis row{.every = 16, .count = 4};
  const Fragment::Axis thread{.count = 16};
  return {{.m = 16,
           .n = 16,
           .k = 4,
           .a = {thread, row},
           .b = {row, thread},
           .d = {{16, 4, 1, {0, 4, 8, 12}}, {1, 16, 1, {0, 0, 0, 0}}},
           .instruction = "{{ typedef double Four __attribute__((ext_vector_type(4))); "
                          "const Four d = __builtin_amdgcn_mfma_f64_16x16x4f64({4}, {5}, "
                          "Four{{{6}, {7}, {8}, {9}}}, 0, 0, 0); "
                          "{0} = d[0]; {1} = d[1]; {2} = d[2]; {3} = d[3]; }}"}};
}

}  // namespace kiln::hip
