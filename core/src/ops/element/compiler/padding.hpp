// Lays out fields in shared memory so that threads that run together reach different banks.
#pragma once

#include <map>

#include "ops/element/compiler/arrangement.hpp"

namespace kiln::element::compiler {

/// Gaps in a field.
struct Padding {
  struct Gap {
    int period = 1 << 30;  ///< After every so many points.
    int size = 0;
  };

  Gap first;
  Gap second;

  int offset_of(int point) const {
    return point + point / first.period * first.size + point / second.period * second.size;
  }
};

/// How often each arrangement reads or writes fields of some number of points.
using Traffic = std::map<Arrangement, int>;

struct Banking {
  std::map<int, Padding> paddings;  ///< By a field's number of points.
  /// Modulo the banks, how far apart runs of elements lie.
  int residue = 0;
};

/// In values: a row of banks has 128 bytes.
inline int banks_for(int value_bytes) { return 128 / value_bytes; }

/// `traffic` is by a field's number of points.
Banking choose_banking(const std::map<int, Traffic>& traffic, const Group& group,
                       const std::optional<Core>& core, int value_bytes);

}  // namespace kiln::element::compiler
