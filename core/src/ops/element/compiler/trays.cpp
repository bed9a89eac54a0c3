#include "ops/element/compiler/trays.hpp"

#include "fail.hpp"
#include "ops/element/compiler/lookahead.hpp"

namespace kiln::element::compiler {
namespace {

/// Fills an argument's tray, or empties a result's. A lane beyond the last element repeats it.
class Transfer {
 public:
  Transfer(Frame& frame, int array)
      : frame_(frame),
        k_(frame.k),
        number_(array),
        array_(frame.arrays[array]),
        tray_(frame.trays[array]),
        used_(components_used(frame.blueprint.task, array)),
        fills_(array < frame.blueprint.task.place_of_result(0)) {}

  void write() {
    const Layout& layout = array_.layout();
    const int lanes = frame_.lanes();
    if (entries() == 0) return;
    if (layout.kind == Layout::Kind::packed && entries() >= lanes) return by_squares();
    if (!layout.is_interleaved() || layout.block % lanes != 0) return by_lanes();
    k_.when(equal(frame_.elements, lanes), [&] { by_vectors(); });
    k_.when(frame_.elements < lanes, [&] { by_lanes(); });
  }

 private:
  int entries() const { return used_.count() * array_.points(); }

  tiles::View element_of(const Value& lane) const {
    return array_.from(frame_.first_element + min(frame_.elements - 1, lane));
  }

  /// Calls `body` with each entry's component and point, and its vector in the tray.
  void for_each_entry(const auto& body) {
    k_.repeat(used_.first, used_.end, 1, [&](const Value& component) {
      const Pointer row = tray_.advanced(component, array_.points() * frame_.lanes());
      k_.repeat(0, array_.points(), 1, [&](const Value& point) {
        body(Index{component}, Index{point}, row.advanced(point, frame_.lanes()));
      });
    });
  }

  /// A vector of each element's entries, transposed. The last square overlaps the one before.
  void by_squares() {
    const int side = frame_.lanes();
    const int squares = ceil_div(entries(), side);
    k_.repeat(0, squares, 1, [&](const Value& number) {
      prefetch_in_transfer(frame_, number_, {number, squares});
      const Value entry = min(number * side, entries() - side) + used_.first * array_.points();
      const auto in_array = [&](std::size_t lane) { return element_of(lane)[entry]; };
      const auto in_tray = [&](std::size_t i) { return tray_.advanced(entry, side) + i * side; };
      const tiles::Tile square =
          tiles::transpose(k_, tiles::map(side, [&](std::size_t i) {
                             return (fills_ ? in_array(i) : in_tray(i)).load(side);
                           }));
      for (int i = 0; i < side; ++i) (fills_ ? in_tray(i) : in_array(i)).store(square[i]);
    });
  }

  /// No hardware prefetcher follows a stream for each entry.
  void by_vectors() {
    constexpr int groups_ahead = 2;
    const tiles::View own = array_.from(frame_.first_element);
    const tiles::View later = array_.from(frame_.first_element + groups_ahead * frame_.lanes());
    for_each_entry([&](const Index& component, const Index& point, const Pointer& vector) {
      const Pointer at = own.at(component, point).at;
      k_.prefetch(later.at(component, point).at);
      (fills_ ? vector : at).store((fills_ ? at : vector).load(frame_.lanes()));
    });
  }

  void by_lanes() {
    if (fills_) {
      return for_each_entry([&](const Index& component, const Index& point, const Pointer& vector) {
        const Value entry = (component.varying - used_.first) * array_.points() + point.varying;
        prefetch_in_transfer(frame_, number_, {entry, entries()});
        for (int lane = 0; lane < frame_.lanes(); ++lane) {
          const Place place = element_of(lane).at(component, point);
          (vector + lane).store(tiles::load(k_, std::span(&place, 1))[0]);
        }
      });
    }
    k_.repeat(0, frame_.elements, 1, [&](const Value& lane) {
      prefetch_in_transfer(frame_, number_, {lane, frame_.lanes()});
      const tiles::View element = element_of(lane);
      for_each_entry([&](const Index& component, const Index& point, const Pointer& vector) {
        const Place place = element.at(component, point);
        k_.when(place.exists, [&] { put(place.at, (vector + lane).load()); });
      });
    });
  }

  void put(const Pointer& at, const Value& value) const {
    if (array_.layout().kind != Layout::Kind::atomic) return at.store(value);
    if (frame_.blueprint.is_alone) return at.store(at.load() + value);
    at.atomic_add(value);
  }

  Frame& frame_;
  Builder& k_;
  int number_;
  const tiles::View& array_;
  Pointer tray_;
  Components used_;
  bool fills_;
};

}  // namespace

void check_trays(const Task& task, const Options& options, const Target& target) {
  if (!target.has_unaligned_vectors) refuse("only a CPU has trays");
  std::int64_t bytes = 0;
  for (const ArrayPort& array : task.arrays())
    bytes += array.entries() * options.lanes * task.value_bytes();
  if (bytes > target.max_shared_bytes)
    refuse("its trays have {} bytes, and the limit is {}", bytes, target.max_shared_bytes);
}

bool works_alone(const Options& options, const Target& target) {
  return options.trays && target.processors == 1;
}

Components components_used(const Task& task, int array) {
  const ArrayPort port = task.arrays()[array];
  const auto all = static_cast<int>(port.components());
  if (port.is_result) return {0, all};
  Components used{all, 0};
  for (const Node& node : task.graph.nodes) {
    if (node.op != Op::input || task.place_of_argument(node.source) != array) continue;
    const auto [least, most] = std::ranges::minmax(node.index);
    used.first = std::min(used.first, static_cast<int>(least / port.points()));
    used.end = std::max(used.end, static_cast<int>(most / port.points()) + 1);
  }
  return used;
}

void fill_trays(Frame& frame) {
  frame.k.stage("Fill the trays");
  const std::vector<ArrayPort> arrays = frame.blueprint.task.arrays();
  for (int i = 0; i < std::ssize(arrays); ++i) {
    const auto values = static_cast<int>(arrays[i].entries()) * frame.lanes();
    frame.trays.push_back(frame.k.shared(frame.real, values));
    if (!arrays[i].is_result) Transfer(frame, i).write();
  }
}

void empty_trays(Frame& frame) {
  frame.k.stage("Empty the trays");
  for (int i = frame.blueprint.task.place_of_result(0); i < std::ssize(frame.arrays); ++i)
    Transfer(frame, i).write();
}

}  // namespace kiln::element::compiler
