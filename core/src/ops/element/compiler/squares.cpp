#include "ops/element/compiler/squares.hpp"

#include <algorithm>

namespace kiln::element::compiler {

bool copies_by_squares(const Blueprint& plan, const Stage& stage) {
  const auto is_run = [&](int step) {
    const Node& input = plan.steps.node(plan.steps[step].nodes[0]);
    return plan.task.layouts[plan.steps.array_of(plan.steps[step])].kind == Layout::Kind::packed &&
           input.points >= plan.group.lanes &&
           input.index == index_run(input.index[0], input.points);
  };
  return stage.kind == Stage::Kind::copies && plan.has_unaligned_vectors && plan.threads == 1 &&
         plan.group.elements == 1 && plan.group.lanes > 1 &&
         std::ranges::all_of(stage.steps, is_run);
}

void copy_by_squares(Frame& frame, const Stage& stage) {
  const Blueprint& plan = frame.plan;
  const int side = frame.lanes();
  for (const int step : stage.steps) {
    const int field = plan.steps[step].nodes[0];
    const Node& input = plan.steps.node(field);
    const tiles::View& array = frame.arrays[plan.steps.array_of(plan.steps[step])];
    const Pointer home = frame.arena.value() + plan.storage.offset_of(plan.steps, field, 0);
    frame.k.repeat(0, input.points, side, [&](const Value& next) {
      const Value point =
          min(next, input.points - side);  // The last square overlaps the one before.
      const tiles::Tile rows = tiles::map(side, [&](std::size_t lane) {
        const Value element = frame.first_element + min(frame.elements - 1, lane);
        return (array.from(element)[point] + input.index[0]).load(side, Cache::read_only);
      });
      const tiles::Tile columns = tiles::transpose(frame.k, rows);
      const std::int64_t stride = plan.storage.point_stride;
      for (int i = 0; i < side; ++i) (home.advanced(point, stride) + i * stride).store(columns[i]);
    });
  }
}

}  // namespace kiln::element::compiler
