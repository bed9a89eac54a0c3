#pragma once

#include <functional>
#include <vector>

#include "ops/matmul/frame.hpp"
#include "ptx/panel/tiling.hpp"
#include "ptx/ring.hpp"

namespace kiln::ptx::panel {

/// How a thread reaches C.
struct Output {
  const matmul::Frame* frame;
  Pointer rows;  ///< The thread's two rows of the pass's first panel, in the schedule.
  Value column;  ///< Its first in the first strip.
  int columns;   ///< In one access.
  Cache hint;
};

/// A warp's part of C for one pass, in f64 registers as the tensor cores lay it out.
///
/// The product is transposed, so that B is the instruction's wide operand. Lane `4 * g + t` holds
/// rows `2t` and `2t + 1` of each panel, for the columns in 16-byte unit `g` of each strip. It thus
/// reads B, and writes C, 16 bytes at a time.
class Accumulators {
 public:
  Accumulators(Builder& builder, const matmul::Product& product, const Tiling& tiling,
               bool has_m16);

  /// `b` is the lane's unit of its row of the chunk, in f64; `a` its element of the panel's
  /// fragment.
  void multiply(int group, int panel, int strip, const Value& b, const Value& a);

  /// Starts to load the pass's C into registers of its own. It has until `store` to arrive, which
  /// it needs: a load queues behind the whole stream of B.
  void load_c(const Output& output);
  void store(const Output& output);

 private:
  using Visit = std::function<void(int first_sum, const Pointer& c)>;

  /// Of a sum in `sums_`. Panels count through all groups of the pass.
  int index(int panel, int row, int strip) const;
  /// Emits `visit` for each of a panel's accesses to C that exists.
  void for_each_access(const Output& output, int panel, const Visit& visit);

  Builder& k_;
  Scalar element_;
  int unit_columns_;
  const Tiling& tiling_;
  bool has_m16_;
  std::vector<Variable> sums_;
  std::vector<Variable> old_c_;  // By access.
};

}  // namespace kiln::ptx::panel
