#include "ptx/panel/feed.hpp"

namespace kiln::ptx::panel {

Slab::Source Slab::source_of(Builder& builder, const Value& box) const {
  const Value index = first_box + box;
  const auto in = [&](const Boxes::Run& run) {
    return Source{builder.constant(Scalar::u32, run.term),
                  (index - run.first_box) * boxes->rows + run.first_row};
  };
  Source source = in(boxes->runs.front());
  for (const Boxes::Run& run : std::span(boxes->runs).subspan(1)) {
    const Value reached = index >= run.first_box;
    const Source later = in(run);
    source = {select(reached, later.term, source.term), select(reached, later.row, source.row)};
  }
  return source;
}

}  // namespace kiln::ptx::panel
