#include "ops/element/compiler/costs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace kiln::element::compiler {
namespace {

constexpr int cache_line_bytes = 128;
constexpr int sampled_threads = 32;

/// Of a barrier and a stage's addresses, for each point of the largest field.
constexpr double stage_cost = 0.3;
/// Of an operation, where a stage occupies far fewer threads than others do.
constexpr double idling_cost = 0.02;
/// Of a multiply-add with its weight in the code, and of one on a matrix core of 16 lines, with its
/// weight's load. A core of half as many lines takes as long.
constexpr double code_cost = 0.45;
constexpr double core_cost = 0.19;
/// A multiprocessor has about so many bytes, and needs about so many busy threads to hide latency.
constexpr double processor_bytes = 224e3;
constexpr double threads_to_hide_latency = 384;
/// With too few blocks it idles while they load, and at their barriers.
constexpr double missing_block_penalty = 1.3;
/// Long point-wise code holds about one more value for so many operations.
constexpr int operations_per_value = 8;
constexpr int most_teams = 4;
constexpr int blocks_on_processor = 3;

/// A store goes through to L2, and an index doubles the accesses.
double weight_of(const Step& step, const Layout& layout) {
  return (step.kind == Step::Kind::store ? 1.5 : 1) * (layout.is_indexed() ? 2 : 1);
}

}  // namespace

Costs::Costs(const Steps& steps, const Options& options, const std::optional<Core>& core)
    : steps_(steps),
      options_(options),
      core_(core),
      arrays_(steps.task().arrays()),
      group_{sampled_threads, steps.task().is_interleaved()} {
  for (int number = 0; number < steps.size(); ++number) {
    const Step& step = steps[number];
    largest_field_ = std::max(largest_field_, step.points);
    if (step.kind != Step::Kind::product) continue;
    const Pass pass = steps.pass(step.nodes[0]);
    ++uses_of_matrix_[steps.node(step.nodes[0]).source];
    most_lines_ = std::max(most_lines_, pass.outer * pass.inner);
  }
}

Effort Costs::of_stage(const Stage& stage, double accesses) {
  double cost = 1 + stage_cost * largest_field_ + accesses;
  for (const int number : stage.steps) {
    const Step& step = steps_[number];
    cost +=
        step.is_global() ? of_access(step, stage.arrangement) : of_work(step, stage.arrangement);
  }
  const std::vector<Indices> strands = strands_of(steps_, stage);
  int held = options_.held;
  for (const Indices& strand : strands)
    held = std::max(held, values_held(strand, stage.arrangement));
  // What does not fit in registers is spilled, and slows both its own thread and the cache.
  cost *= std::pow(static_cast<double>(held) / options_.held, 2);
  return {cost, threads_per_element(stage.arrangement),
          std::min(static_cast<int>(strands.size()), most_teams),
          granule_of(stage.arrangement, group_, core_, steps_.task().value_bytes())};
}

// The more that each element holds in shared memory, the fewer share a multiprocessor.
double Costs::of_all(std::span<const Effort> stages, int footprint) const {
  double elements = processor_bytes / steps_.task().value_bytes() / (footprint + 1);
  double penalty = 1;
  const int granule = std::ranges::max(stages, {}, &Effort::granule).granule;
  if (options_.blocks > 0 && elements >= granule) {
    elements = std::floor(elements / granule) * granule;
    if (elements < options_.blocks * granule) penalty = missing_block_penalty;
  }
  double total = 0;
  for (const auto& [cost, threads, teams, unused] : stages) {
    const double busy = elements * threads * teams;
    const double filled = elements / blocks_on_processor * threads / sampled_threads;
    const bool hides_latency_itself = options_.lanes > 1;
    total += hides_latency_itself
                 ? cost
                 : cost * penalty * std::max({1.0, threads_to_hide_latency / busy, 1 / filled});
  }
  return total;
}

double Costs::least(const Step& step) const {
  if (step.kind == Step::Kind::map) return step.points * static_cast<double>(step.reads.size());
  if (step.kind == Step::Kind::product)
    return step.points * (2 + core_cost * steps_.pass(step.nodes[0]).matrix.columns);
  return step.points * weight_of(step, arrays_[steps_.array_of(step)].layout);
}

/// A cache serves a subgroup's access in as many cycles as it touches lines.
double Costs::of_access(const Step& step, const Arrangement& arrangement) {
  const int place = steps_.array_of(step);
  const ArrayPort& array = arrays_[place];
  const auto [known, is_new] = scatter_.emplace(std::tuple(arrangement, step.points, place), 1);
  if (is_new && step.points > 1) {
    const int values = cache_line_bytes / steps_.task().value_bytes();
    std::int64_t element_stride = array.layout.is_indexed() ? array.points() : array.entries();
    std::int64_t point_stride = 1;
    if (array.layout.kind == Layout::Kind::shared) element_stride = 0;
    // An index is taken to lead to entries that lie as the other arrays' do.
    if (array.layout.is_interleaved() || (array.layout.is_indexed() && group_.is_interleaved))
      std::tie(element_stride, point_stride) = std::pair(1, 1024);

    std::set<std::int64_t> lines;
    for (const auto [element, point] :
         first_access(arrangement, group_, core_, step.points, sampled_threads)) {
      if (element >= 0) lines.insert((element * element_stride + point * point_stride) / values);
    }
    // A run of entries that starts anywhere takes one line more than it fills.
    const double fewest = 1 + static_cast<double>(sampled_threads) / values;
    known->second = std::max(1.0, static_cast<double>(lines.size()) / fewest);
  }
  return least(step) * (1 + (known->second - 1) * options_.coalescing / 100);
}

double Costs::of_work(const Step& step, const Arrangement& arrangement) const {
  const double threads = threads_per_element(arrangement);
  double operations = static_cast<double>(step.operations) * step.points;
  // A subgroup's load of one value takes half as long as that of different ones.
  double cost = (step.picks.empty() ? 0 : step.points) +
                step.uniforms * threads * arrangement.lines_per_thread(core_) / 2;
  if (step.kind == Step::Kind::product) {
    const Pass pass = steps_.pass(step.nodes[0]);
    const double lines = pass.outer * pass.inner;
    operations = lines * pass.matrix.nonzeros();
    cost += !arrangement.uses_cores()
                ? code_cost * operations
                : core_cost * 16 / lines_at_once(step, arrangement) * lines *
                      round_up(pass.matrix.rows(), core_.value().tile_places()) *
                      round_up(pass.matrix.columns, Core::quarters);
    // Each part reads the whole operand, though it often serves several products.
    if (reads_whole_lines(step, arrangement))
      cost += steps_.node(pass.operand).points * (arrangement.parts - 1) / 2.0;
  }
  return cost + idling_cost * std::clamp(most_lines_ / threads - 1, 0.0, 8.0) * operations;
}

/// A product holds one of its sides whole. A map needs its operands a slot at a time, but holds
/// those of one point throughout.
int Costs::values_held(const Indices& strand, const Arrangement& arrangement) const {
  std::set<int> whole;
  int passing = 0;
  for (const int number : strand) {
    const Step& step = steps_[number];
    if (step.kind == Step::Kind::map) {
      const int slots = arrangement.slots(step.points, core_);
      const auto operands = static_cast<int>(step.reads.size());
      if (slots > 1 && step.has_many_uniforms()) whole.insert(step.reads.begin(), step.reads.end());
      if (slots > 1 && !step.has_many_uniforms())
        passing =
            std::max(passing, operands + step.uniforms + step.operations / operations_per_value);
    } else if (step.kind == Step::Kind::product && !step.needs_table()) {
      const int field = step.nodes[0];
      const bool holds_result = reads_whole_lines(step, arrangement) ||
                                (arrangement.uses_cores() && steps_.holds_result(field));
      whole.insert(holds_result ? steps_.sum_of(field) : steps_.pass(field).operand);
    }
  }
  int slots = passing;
  for (const int field : whole) slots += arrangement.slots(steps_.node(field).points, core_);
  return slots * arrangement.lines_per_thread(core_);
}

/// Tiles that share a matrix go to a core in pairs, if it has the room.
double Costs::lines_at_once(const Step& product, const Arrangement& arrangement) const {
  const Core& core = core_.value();
  if (!reads_whole_lines(product, arrangement) || !core.doubled()) return core.lines();
  const int uses = uses_of_matrix_.at(steps_.node(product.nodes[0]).source);
  return static_cast<double>(core.lines()) * uses / ceil_div(uses, 2);
}

double Costs::threads_per_element(const Arrangement& arrangement) const {
  return static_cast<double>(arrangement.threads_for(group_.elements, core_)) / group_.elements;
}

}  // namespace kiln::element::compiler
