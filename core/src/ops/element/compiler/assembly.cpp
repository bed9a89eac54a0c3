#include "ops/element/compiler/assembly.hpp"

#include <fmt/format.h>

#include "numeric.hpp"
#include "ops/element/compiler/tables.hpp"
#include "tiles/stages.hpp"

namespace kiln::element::compiler {
namespace {

/// A sum waits for three loads in a row, so each thread works on several at once: so many entries,
constexpr int entries_per_thread = 4;
/// and so many terms of each.
constexpr int terms_at_once = 2;

int assembly_threads(const Target& target) { return std::min(256, target.max_threads); }

/// The sums of a thread's entries, for one component. A term that is not there adds 0.
tiles::Tile add_up(Builder& k, const ArrayPort& array, const Pointer& terms, const Pointer& places,
                   const tiles::Tile& firsts, const tiles::Tile& counts) {
  const Value zero = k.constant(terms.element(), 0);
  codegen::FieldArray sums(entries_per_thread, zero);
  Value most = counts[0];
  for (const Value& count : counts) most = max(most, count);

  k.repeat(0, most, terms_at_once, [&](const Value& done) {
    std::vector<Place> wanted;
    for (int i = 0; i < entries_per_thread; ++i) {
      for (int term = 0; term < terms_at_once; ++term)
        wanted.push_back({places + (firsts[i] + done) + term, done + term < counts[i]});
    }
    const tiles::Tile found = tiles::load(k, wanted, 1, Cache::read_only);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      wanted[i].at = array.components() == 1
                         ? terms + found[i]
                         : terms.advanced(found[i] / array.points(), array.entries()) +
                               found[i] % array.points();
    }
    const tiles::Tile values = tiles::load(k, wanted, 1, Cache::read_only);
    for (std::size_t i = 0; i < values.size(); ++i) sums[i / terms_at_once] += values[i];
  });
  return tiles::map(entries_per_thread, [&](std::size_t i) { return sums[i].get(); });
}

}  // namespace

Builder write_assembly(const Task& task, int number, const Target& target) {
  const ArrayPort array = task.arrays()[number];
  const Scalar real = codegen::scalar_of(task.dtype);
  const bool is_ordered = array.layout.kind == Layout::Kind::restricted;
  Builder k(fmt::format("kiln_element_{}{}", is_ordered ? "sum" : "clear", number),
            assembly_threads(target));
  const Value size = k.parameter("size", Scalar::u32);
  // The vector, seen as an array that has an element for each entry.
  std::vector<std::int64_t> shape = array.port->shape;
  shape.back() = 1;
  const tiles::View vector(k, "vector", real, {Layout::Kind::strided}, shape);

  const Value first = k.block_index() * (entries_per_thread * k.threads()) + k.thread_index();
  const tiles::Tile entries =
      tiles::map(entries_per_thread, [&](std::size_t i) { return first + i * k.threads(); });
  const auto store_all = [&](const std::function<tiles::Tile(const Value&)>& values_of) {
    k.repeat(0, array.components(), 1, [&](const Value& component) {
      std::vector<Place> places;
      for (const Value& entry : entries)
        places.push_back({vector.from(entry).at({component}, {}).at, entry < size});
      tiles::store(k, places, values_of(component));
    });
  };
  if (!is_ordered) {
    store_all([&](const Value&) { return tiles::Tile(entries_per_thread, k.constant(real, 0)); });
    return k;
  }

  const Pointer starts = k.pointer_parameter("inverse", Scalar::u32);
  const Pointer terms = k.pointer_parameter("terms", real);
  const auto start_of = [&](const Value& entry) {
    return (starts + min(entry, size)).load(1, Cache::read_only);
  };
  const tiles::Tile firsts =
      tiles::map(entries_per_thread, [&](std::size_t i) { return start_of(entries[i]); });
  const tiles::Tile counts = tiles::map(
      entries_per_thread, [&](std::size_t i) { return start_of(entries[i] + 1) - firsts[i]; });
  store_all([&](const Value& component) {
    return add_up(k, array, terms.advanced(component, array.points()), starts + size + 1, firsts,
                  counts);
  });
  return k;
}

KernelCall call_assembly(std::uint32_t entry, Layout::Kind kind, const kiln::Array& array,
                         const Argument& terms, const Target& target) {
  const auto threads = static_cast<std::uint32_t>(assembly_threads(target));
  const auto size = static_cast<std::uint32_t>(array.size);
  KernelCall call{entry,
                  LaunchConfig(Blocks{{ceil_div(size, entries_per_thread * threads)}}, {threads}),
                  {Argument::of(size)}};
  kiln::Array vector = array;
  vector.strides[0] = array.strides.back();
  tiles::append_arguments(call.arguments, {Layout::Kind::strided}, vector);
  if (kind == Layout::Kind::restricted)
    call.arguments.insert(call.arguments.end(), {Argument::of(array.inverse), terms});
  return call;
}

}  // namespace kiln::element::compiler
