#include "ops/element/compiler/arrangement.hpp"

namespace kiln::element::compiler {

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
