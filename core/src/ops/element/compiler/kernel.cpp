// The kernel of an element function. A block takes a group of elements through the stages of the
// schedule. In a stage each thread works in registers on its own lines, and between stages fields
// change hands in the arena. A barrier stands only where a stage reads what other threads wrote, or
// overwrites what they read.
#include "ops/element/compiler/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/element/compiler/lookahead.hpp"
#include "ops/element/compiler/notes.hpp"
#include "ops/element/compiler/strand.hpp"
#include "ops/element/compiler/trays.hpp"

namespace kiln::element::compiler {
namespace {

constexpr int most_blocks = 32;  // On a multiprocessor.
/// With any more, a thread has too few registers for ptxas to compile an `mma`.
constexpr int most_threads_with_cores = 1024;

std::vector<tiles::View> declare_arrays(Builder& k, const Task& task) {
  std::vector<tiles::View> views;
  for (const ArrayPort& array : task.arrays()) {
    const bool is_of_terms = array.is_result && array.layout.kind == Layout::Kind::restricted;
    views.emplace_back(k, fmt::format("{}{}", array.is_result ? "out" : "in", views.size()),
                       codegen::scalar_of(task.dtype), is_of_terms ? Layout{} : array.layout,
                       array.port->shape);
  }
  return views;
}

std::vector<tiles::View> sliced(std::vector<tiles::View> arrays, const Slices& slices,
                                const Value& slice) {
  for (std::size_t i = 0; i < slices.cuts.size(); ++i) {
    if (slices.cuts[i]) arrays[i] = arrays[i].from_slice(slice);
  }
  return arrays;
}

std::optional<Pointer> fetch_weights(Builder& k, const Blueprint& blueprint, Tables& tables) {
  if (blueprint.weights.bytes() == 0) return std::nullopt;
  Pointer table = tables.reals(blueprint.weights.values(), Scalar::f64);
  if (!blueprint.has_weights_on_chip) return table;
  k.stage("Weights");
  Pointer copy = k.shared(Scalar::f64, static_cast<int>(blueprint.weights.values().size()));
  tiles::load_block(k, copy, table, blueprint.weights.bytes(), k.thread_index(), blueprint.threads);
  k.finish_copies();
  return copy;
}

std::optional<Pointer> declare_arena(Builder& k, const Blueprint& blueprint, Scalar real) {
  const std::int64_t values = blueprint.storage.arena_values;
  if (values == 0) return std::nullopt;
  if (blueprint.has_arena_on_chip)
    return k.shared(real, static_cast<int>(values),
                    std::max(16, blueprint.group.lanes * blueprint.task.value_bytes()));
  return k.pointer_parameter("arenas", real).advanced(k.block_index(), values);
}

/// Asks the cache for the group's inputs, which then arrive while the first stages work, or
/// while the kernel ahead ends.
void prefetch_inputs(Frame& frame) {
  const Task& task = frame.blueprint.task;
  const Options& options = frame.blueprint.options;
  const tiles::Run group{frame.first_element, frame.elements,
                         frame.blueprint.group.true_elements()};
  const int step = std::max(options.prefetch / task.value_bytes(), 1);
  const std::vector<ArrayPort> arrays = task.arrays();
  frame.k.stage("Prefetch");
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].is_result || (arrays[i].layout.is_indexed() && !options.overlap)) continue;
    tiles::prefetch(frame.k, frame.arrays[i], group,
                    arrays[i].entries() / frame.blueprint.slices.count_in(i), step,
                    frame.k.thread_index(), frame.blueprint.threads);
  }
}

void declare_kept_fields(Frame& frame, int number) {
  const Blueprint& blueprint = frame.blueprint;
  const Arrangement& arrangement = blueprint.stages[number].arrangement;
  const int seats =
      blueprint.storage.crews[number].turns * arrangement.lines_per_thread(blueprint.core);
  for (const int step : blueprint.stages[number].steps) {
    for (const int field : blueprint.steps[step].nodes) {
      if (blueprint.storage.homes[field].kind != Home::Kind::registers) continue;
      for (int i = 0; i < seats * arrangement.slots(blueprint.steps[step].points, blueprint.core);
           ++i)
        frame.kept[field].push_back(
            frame.k.variable("kept", frame.k.constant(frame.real, 0, frame.lanes())));
    }
  }
}

/// In place, it also keeps one thread's store behind another's load.
void barrier_for_arena(Frame& frame) {
  const bool is_local = frame.blueprint.has_arena_on_chip && frame.blueprint.task.in_place.empty();
  frame.k.barrier(is_local ? codegen::Space::shared : codegen::Space::global);
}

void write_stage(Frame& frame, int number) {
  Builder& k = frame.k;
  const Blueprint& blueprint = frame.blueprint;
  const Crew& crew = blueprint.storage.crews[number];
  k.stage(describe_stage(blueprint, number));
  if (crew.copies_left) k.wait_for_copies(*crew.copies_left);
  if (crew.starts_with_barrier) barrier_for_arena(frame);
  declare_kept_fields(frame, number);

  for (int team = 0; team < crew.teams; ++team) {
    const auto work = [&](const Value& thread) {
      if (blueprint.options.trays)
        prefetch_in_stage(frame, number, {thread / crew.turns, crew.rounds});
      const Seating seating(frame, number, thread);
      const auto strands = ceil_div<std::size_t>(crew.strands.size() - team, crew.teams);
      const auto write = [&](std::size_t i) {
        write_strand(frame, number, seating, crew.strands[team + i * crew.teams]);
      };
      if (strands == 1 || !seating.arrangement().uses_cores()) {
        for (std::size_t i = 0; i < strands; ++i) write(i);
        return;
      }
      // As turns of a loop they stay apart. Else a compiler holds all the weights that they share.
      k.repeat(0, strands, 1, [&](const Value& turn) {
        for (std::size_t i = 0; i < strands; ++i) k.when(equal(turn, i), [&] { write(i); });
      });
    };
    const Value thread = k.thread_index() - team * crew.team_threads;  // It wraps in earlier teams.
    if (crew.rounds > 1) {
      k.repeat(thread, crew.demand, crew.turns * blueprint.threads, work);
    } else {
      k.when(crew.demand >= blueprint.threads ? Value(true) : thread < crew.demand,
             [&] { work(thread); });
    }
  }
  if (blueprint.stages[number].kind == Stage::Kind::copies) k.commit_copies();
}

}  // namespace

Bytes write_kernel(Builder& k, const Blueprint& blueprint) {
  const Scalar real = codegen::scalar_of(blueprint.task.dtype);
  k.keep_loops_rolled();
  const int resident = blueprint.core
                           ? std::min(blueprint.options.resident, most_threads_with_cores)
                           : blueprint.options.resident;
  if (resident > 0)
    k.fit_blocks_on_processor(std::clamp(resident / blueprint.threads, 1, most_blocks));
  if (!blueprint.task.in_place.empty()) k.let_pointers_alias();
  const Value elements = k.parameter("n", Scalar::u32);
  const tiles::Tile scalars = tiles::map(blueprint.task.scalars(), [&](std::size_t i) {
    return k.parameter(fmt::format("scalar{}", i), real);
  });
  const std::vector<tiles::View> arrays = declare_arrays(k, blueprint.task);
  Tables tables(k);
  const std::optional<Pointer> arena = declare_arena(k, blueprint, real);
  const std::optional<Pointer> weights = fetch_weights(k, blueprint, tables);

  // A group's slices follow each other, so that what they all read is still in the cache.
  const int slices = blueprint.slices.count;
  const auto write_group = [&](const Value& number) {
    const std::vector<tiles::View> views = sliced(arrays, blueprint.slices, number % slices);
    const Value first = k.named("first", number / slices * blueprint.group.true_elements());
    const Value count = k.named("count", min(elements - first, blueprint.group.true_elements()));
    Frame frame{k, blueprint, tables, real, scalars, views, arena, weights, elements, first, count};
    if (blueprint.options.trays) {
      fill_trays(frame);
    } else if (blueprint.options.prefetch > 0) {
      prefetch_inputs(frame);
    }
    if (blueprint.options.overlap) k.await_predecessor();
    for (int stage = 0; stage < std::ssize(blueprint.stages); ++stage) write_stage(frame, stage);
    if (blueprint.options.trays) empty_trays(frame);
    if (blueprint.is_persistent() && arena) barrier_for_arena(frame);
  };
  if (blueprint.is_persistent()) {
    const Value groups =
        (elements + (blueprint.group.true_elements() - 1)) / blueprint.group.true_elements();
    k.repeat(k.block_index(), groups * slices, k.block_count(), write_group);
  } else {
    write_group(k.block_index());
  }
  return tables.bytes();
}

}  // namespace kiln::element::compiler
