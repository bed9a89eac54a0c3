#include "ops/element/compiler/blueprint.hpp"

#include <algorithm>
#include <numeric>

#include "fail.hpp"
#include "ops/element/compiler/trays.hpp"

namespace kiln::element::compiler {
namespace {

/// The points that a thread takes, where there is nothing but point-wise work.
constexpr int points_per_thread = 4;
/// Some blocks should share a multiprocessor, so that one loads while another computes.
constexpr int blocks_wanted = 3;
/// Of shared memory, for each block beyond its own. NVIDIA's driver keeps so much.
constexpr int reserved_bytes = 1024;
/// More elements than this make no access to memory any better.
constexpr int most_elements_by_memory = 32;

std::vector<Core> cores_for(const Target& target, const Options& options) {
  std::vector<Core> cores = options.cores ? Core::all_of(target) : std::vector<Core>();
  if (options.core == 0 || cores.empty()) return cores;
  return {cores[std::min<std::size_t>(options.core, cores.size()) - 1]};
}

bool is_by_points(const Stage& stage) {
  return stage.arrangement.kind == Arrangement::Kind::points;
}

/// The threads that the widest stage can use. One that goes point by point adapts to the others.
int demand_of(const std::vector<Stage>& stages, int elements, const std::optional<Core>& core) {
  const bool has_lines = !std::ranges::all_of(stages, is_by_points);
  int demand = 1;
  for (const Stage& stage : stages) {
    const int threads = stage.arrangement.threads_for(elements, core);
    if (!has_lines) demand = std::max({demand, elements, ceil_div(threads, points_per_thread)});
    if (!is_by_points(stage)) demand = std::max(demand, threads);
  }
  return demand;
}

}  // namespace

Blueprint::Blueprint(const Task& given, Slices parts, const Target& target, const Options& chosen)
    : task(given),
      slices(std::move(parts)),
      options(chosen),
      steps(task, options, !cores_for(target, options).empty()),
      group{1, task.is_interleaved(), options.lanes},
      is_alone(works_alone(options, target)) {
  if (options.trays) check_trays(task, options, target);
  if (options.lanes > 1 && options.lanes * task.value_bytes() > target.max_vector_bytes) {
    refuse("its vectors have {} bytes, and the limit is {}", options.lanes * task.value_bytes(),
           target.max_vector_bytes);
  }
  Schedule schedule = make_schedule(steps, options, cores_for(target, options));
  core = schedule.core;
  stages = std::move(schedule.stages);
  for (const Stage& stage : stages) {
    for (const int step : stage.steps) {
      if (stage.arrangement.uses_cores() && steps[step].kind == Step::Kind::product)
        weights.add(task.graph, steps.node(steps[step].nodes[0]).source, core.value());
    }
  }

  // Fields have the first claim on shared memory: weights can also come through the cache.
  const int room = options.on_chip ? target.max_shared_bytes : 0;
  shape_block(target, room);
  has_arena_on_chip = arena_bytes() <= room;
  has_weights_on_chip = options.weights_on_chip && weights.bytes() > 0 &&
                        (has_arena_on_chip ? arena_bytes() : 0) + weights.bytes() <= room;
}

/// A group has a multiple of so many elements if it can.
int Blueprint::granule() const {
  int elements = 1;
  for (const Stage& stage : stages)
    elements = std::max(elements, granule_of(stage.arrangement, group, core, task.value_bytes()));
  return elements;
}

int Blueprint::elements_wanted() const {
  if (options.elements > 0) return options.elements;
  if (options.blocks > 0) return most_elements_by_memory;
  int elements = granule();
  for (;;) {
    const int more = group.is_interleaved ? 2 * elements : elements + granule();
    if (demand_of(stages, more, core) > options.threads) return elements;
    elements = more;
  }
}

void Blueprint::shape_block(const Target& target, int room) {
  const int subgroup =
      std::min(target.subgroup_width > 0 ? target.subgroup_width : 32, target.max_threads);
  const int most_threads = std::min(std::max(2 * options.threads, 256), target.max_threads);
  int comfortable = options.elements > 0 ? room : std::max(room / blocks_wanted, 32 << 10);
  if (options.weights_on_chip && weights.bytes() > comfortable && weights.bytes() < room)
    comfortable = room - weights.bytes();  // It will be the only block.
  if (options.blocks > 0) comfortable = std::max(room / options.blocks - reserved_bytes, 0);
  const int wanted = elements_wanted();
  for (group.elements = wanted;;) {
    // A group that memory keeps small still has all the threads, for its points and its strands.
    const int demand = options.blocks > 0 ? options.threads
                                          : std::max(demand_of(stages, group.elements, core),
                                                     group.elements < wanted ? options.threads : 1);
    const int rounds = ceil_div(demand, most_threads);
    threads = std::min(round_up(ceil_div(demand, rounds), subgroup),
                       target.max_threads / subgroup * subgroup);
    group.run = std::gcd(group.elements, elements_in_sector(group, task.value_bytes()));
    storage = plan_storage(steps, stages, core, group, threads, subgroup);

    const bool is_least = group.elements <= granule();
    const std::int64_t limit = is_least ? room : std::min(room, comfortable);
    if (arena_bytes() <= limit || group.elements == 1) return;
    const auto fitting = static_cast<int>(group.elements * limit / arena_bytes());
    const int fewer = group.is_interleaved ? group.elements / 2 : fitting;
    group.elements = is_least ? group.elements / 2 : std::max(fewer / granule(), 1) * granule();
  }
}

}  // namespace kiln::element::compiler
