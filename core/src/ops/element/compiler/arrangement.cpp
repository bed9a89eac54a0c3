#include "ops/element/compiler/arrangement.hpp"

#include <algorithm>
#include <bit>

namespace kiln::element::compiler {

int elements_in_sector(const Group& group, int value_bytes) {
  constexpr int sector_bytes = 32;
  return group.is_interleaved ? ceil_div(sector_bytes / value_bytes, group.lanes) : 1;
}

int granule_of(const Arrangement& arrangement, const Group& group, const std::optional<Core>& core,
               int value_bytes) {
  const auto lines = static_cast<int>(std::bit_floor(static_cast<unsigned>(arrangement.lines())));
  return std::max(elements_in_sector(group, value_bytes),
                  arrangement.uses_cores() ? core.value().lines() / lines : 1);
}

std::vector<ElementPoint> first_access(const Arrangement& arrangement, const Group& group,
                                       const std::optional<Core>& core, int points, int threads) {
  std::vector<ElementPoint> reached(threads, {-1, 0});
  for (int thread = 0; thread < threads; ++thread) {
    const auto [line, place] = arrangement.position_of(thread, 0, core);
    if (line >= group.elements * arrangement.lines() || place >= points / arrangement.lines())
      continue;
    reached[thread] = {group.element_of(line, arrangement),
                       arrangement.point(points, group.line_in_element(line, arrangement), place)};
  }
  return reached;
}

}  // namespace kiln::element::compiler
