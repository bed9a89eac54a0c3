#include "ops/element/compiler/lookahead.hpp"

#include <numeric>

#include "ops/element/compiler/trays.hpp"

namespace kiln::element::compiler {
namespace {

constexpr int line_bytes = 64;

/// Roughly how long each loop takes, in moves of a vector, in the order in which they run.
std::vector<double> durations_of(const Blueprint& blueprint) {
  std::vector<double> all;
  for (const ArrayPort& array : blueprint.task.arrays()) {
    const int each = array.layout.is_indexed() ? blueprint.group.lanes : 2;
    all.push_back(array.layout.is_interleaved() ? 0 : static_cast<double>(each * array.entries()));
  }
  auto place = all.begin() + blueprint.task.place_of_result(0);
  for (const Stage& stage : blueprint.stages) {
    double moves = 0;
    for (const int number : stage.steps) {
      const Step& step = blueprint.steps[number];
      const bool is_product = step.kind == Step::Kind::product;
      moves +=
          step.points * (is_product ? blueprint.steps.pass(step.nodes[0]).matrix.columns / 4.0 : 1);
    }
    place = all.insert(place, moves) + 1;
  }
  return all;
}

/// A round's part of some work, of which its loop has the fraction from `before` to `after`.
struct Share {
  double before;
  double after;
  Round round;

  void prefetch(Builder& k, std::int64_t items,
                const std::function<Pointer(const Value&)>& item) const {
    const auto first = static_cast<std::int64_t>(before * static_cast<double>(items));
    const auto end = static_cast<std::int64_t>(after * static_cast<double>(items));
    const auto each = ceil_div<std::int64_t>(end - first, round.count);
    k.repeat(0, each, 1,
             [&](const Value& i) { k.prefetch(item(round.number * each + first + i)); });
  }

  void prefetch_run(Builder& k, const Pointer& first, std::int64_t values) const {
    const int line = line_bytes / ir::size_of(first.element());
    prefetch(k, ceil_div(values, line), [&](const Value& i) { return first.advanced(i, line); });
  }
};

void prefetch_packed(Frame& frame, int loop, const Round& round) {
  const std::vector<double> durations = durations_of(frame.blueprint);
  const auto sum_to = [&](auto end) { return std::accumulate(durations.begin(), end, 0.0); };
  const auto at = durations.begin() + loop;
  const Share share{sum_to(at) / sum_to(durations.end()), sum_to(at + 1) / sum_to(durations.end()),
                    round};
  const std::vector<ArrayPort> arrays = frame.blueprint.task.arrays();
  for (int i = 0; i < std::ssize(arrays); ++i) {
    if (arrays[i].layout.kind == Layout::Kind::packed &&
        components_used(frame.blueprint.task, i).count() == arrays[i].components()) {
      share.prefetch_run(frame.k, frame.arrays[i].from(frame.first_element + frame.lanes())[0],
                         arrays[i].entries() * frame.lanes());
    }
  }
}

/// The index runs a group further ahead. Of the vector it takes one lane of each entry, in turn:
/// neighbours share cache lines, and to ask for all lanes costs more than it saves.
void prefetch_restricted(Frame& frame, int array, const Share& share) {
  const tiles::View& view = frame.arrays[array];
  const Components used = components_used(frame.blueprint.task, array);
  const int points = view.points();
  const Value next = frame.first_element + frame.lanes();
  if (used.count() == 0) return;
  share.prefetch_run(frame.k, view.from(next + frame.lanes()).index().value(),
                     std::int64_t{points} * frame.lanes());
  share.prefetch(frame.k, std::int64_t{used.count()} * points, [&](const Value& entry) {
    return view.from(min(next + entry % frame.lanes(), frame.all_elements - 1))
        .at({entry / points % used.count(), used.first}, {entry % points})
        .at;
  });
}

}  // namespace

void prefetch_in_stage(Frame& frame, int stage, const Round& round) {
  if (frame.blueprint.options.prefetch == 0) return;
  prefetch_packed(frame, frame.blueprint.task.place_of_result(0) + stage, round);
  const auto stages = static_cast<double>(frame.blueprint.stages.size());
  for (int i = 0; i < std::ssize(frame.arrays); ++i) {
    if (frame.arrays[i].layout().is_indexed())
      prefetch_restricted(frame, i, {stage / stages, (stage + 1) / stages, round});
  }
}

void prefetch_in_transfer(Frame& frame, int array, const Round& round) {
  if (frame.blueprint.options.prefetch == 0) return;
  const bool is_result = array >= frame.blueprint.task.place_of_result(0);
  prefetch_packed(frame, array + (is_result ? static_cast<int>(frame.blueprint.stages.size()) : 0),
                  round);
}

}  // namespace kiln::element::compiler
