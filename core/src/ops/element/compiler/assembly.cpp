#include "ops/element/compiler/assembly.hpp"

#include <fmt/format.h>

#include "numeric.hpp"
#include "ops/element/compiler/tables.hpp"
#include "tiles/stages.hpp"

namespace kiln::element::compiler {
namespace {

/// How a block goes through its part of a vector.
struct Pace {
  int threads;
  int entries;  ///< A sum waits for three loads in a row, so a thread works on so many at once,
  int terms;    ///< and on so many terms of each.
  int rounds;

  int block_entries() const { return threads * entries * rounds; }
};

/// A lone thread is a CPU's, which overlaps the rounds of a loop by itself. A launch that overlaps
/// others is brief, and has threads to spare but no time for many turns.
Pace pace_for(const Target& target, bool overlaps) {
  if (target.max_threads == 1) return {1, 1, 1, 4096};
  const int threads = std::min(256, target.max_threads);
  return overlaps ? Pace{threads, 1, 8, 1} : Pace{threads, 4, 2, 1};
}

/// The sums of a thread's entries, for one component. A term that is not there adds 0.
tiles::Tile add_up(Builder& k, const Pace& pace, const ArrayPort& array, const Pointer& terms,
                   const Pointer& places, const tiles::Tile& firsts, const tiles::Tile& counts) {
  codegen::FieldArray sums(pace.entries, k.constant(terms.element(), 0));
  Value most = counts[0];
  for (const Value& count : std::span(counts).subspan(1)) most = max(most, count);

  k.repeat(0, most, pace.terms, [&](const Value& done) {
    std::vector<Place> wanted;
    for (int i = 0; i < pace.entries; ++i) {
      for (int term = 0; term < pace.terms; ++term)
        wanted.push_back({places + (firsts[i] + done) + term, done + term < counts[i]});
    }
    const tiles::Tile found = tiles::load(k, wanted, 1, Cache::constant);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      wanted[i].at = array.components() == 1
                         ? terms + found[i]
                         : terms.advanced(found[i] / array.points(), array.entries()) +
                               found[i] % array.points();
    }
    const tiles::Tile values = tiles::load(k, wanted, 1, Cache::read_only);
    for (std::size_t i = 0; i < values.size(); ++i) sums[i / pace.terms] += values[i];
  });
  return tiles::map(pace.entries, [&](std::size_t i) { return sums[i].get(); });
}

}  // namespace

Builder write_assembly(const Task& task, int number, const Target& target, bool overlaps) {
  const ArrayPort array = task.arrays()[number];
  const Scalar real = codegen::scalar_of(task.dtype);
  const Pace pace = pace_for(target, overlaps);
  const bool is_ordered = array.layout.kind == Layout::Kind::restricted;
  Builder k(fmt::format("kiln_element_{}{}", is_ordered ? "sum" : "clear", number), pace.threads);
  const Value size = k.parameter("size", Scalar::u32);
  // The vector, seen as an array that has an element for each entry.
  std::vector<std::int64_t> shape = array.port->shape;
  shape.back() = 1;
  const tiles::View vector(k, "vector", real, {Layout::Kind::strided}, shape);
  const auto pointer = [&](const char* name, Scalar scalar) {
    return is_ordered ? std::optional(k.pointer_parameter(name, scalar)) : std::nullopt;
  };
  const std::optional<Pointer> starts = pointer("inverse", Scalar::u32);
  const std::optional<Pointer> terms = pointer("terms", real);

  const auto start_of = [&](const Value& entry) {
    return (starts.value() + min(entry, size)).load(1, Cache::constant);
  };
  const auto values_of = [&](const tiles::Tile& entries, const Value& component) {
    if (!starts || !terms) return tiles::Tile(pace.entries, k.constant(real, 0));
    const tiles::Tile firsts =
        tiles::map(pace.entries, [&](std::size_t i) { return start_of(entries[i]); });
    const tiles::Tile counts = tiles::map(
        pace.entries, [&](std::size_t i) { return start_of(entries[i] + 1) - firsts[i]; });
    return add_up(k, pace, array, terms->advanced(component, array.points()), *starts + size + 1,
                  firsts, counts);
  };
  const Value start = k.block_index() * pace.block_entries();
  const Value end = min(start + pace.block_entries(), size);
  if (overlaps) {
    // This kernel is shorter than the next one's start.
    k.admit_successor();
    // The word before an entry's places is in the table even if it has none.
    if (starts) k.prefetch(*starts + size + start_of(start + k.thread_index()));
    k.await_predecessor();
  }
  k.repeat(start + k.thread_index(), end, pace.threads * pace.entries, [&](const Value& first) {
    const tiles::Tile entries =
        tiles::map(pace.entries, [&](std::size_t i) { return first + i * pace.threads; });
    k.repeat(0, array.components(), 1, [&](const Value& component) {
      std::vector<Place> places;
      for (const Value& entry : entries)
        places.push_back({vector.from(entry).at({component}, {}).at, entry < size});
      tiles::store(k, places, values_of(entries, component));
    });
  });
  return k;
}

KernelCall call_assembly(std::uint32_t entry, Layout::Kind kind, const kiln::Array& array,
                         const Argument& terms, const Target& target, bool overlaps) {
  const Pace pace = pace_for(target, overlaps);
  const auto narrow = [](std::int64_t value) { return static_cast<std::uint32_t>(value); };
  const Blocks grid{{narrow(ceil_div(array.size, pace.block_entries()))}};
  KernelCall call{
      entry, LaunchConfig(grid, {narrow(pace.threads)}), {Argument::of(narrow(array.size))}};
  kiln::Array vector = array;
  vector.strides[0] = array.strides.back();
  tiles::append_arguments(call.arguments, {Layout::Kind::strided}, vector);
  if (kind == Layout::Kind::restricted)
    call.arguments.insert(call.arguments.end(), {Argument::of(array.inverse), terms});
  return call;
}

}  // namespace kiln::element::compiler
