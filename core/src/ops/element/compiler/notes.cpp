#include "ops/element/compiler/notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace kiln::element::compiler {
namespace {

std::string counted(std::int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

/// Each distinct phrase once, with the number of its uses if that is more than one.
std::string tally(const std::vector<std::string>& phrases) {
  std::map<std::string, int> counts;
  for (const std::string& phrase : phrases) ++counts[phrase];
  std::vector<std::string> parts;
  for (const std::string& phrase : phrases) {
    const int count = std::exchange(counts[phrase], 0);
    if (count > 0)
      parts.push_back(count > 1 ? fmt::format("{} ({} times)", phrase, count) : phrase);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string words_for(const Arrangement& arrangement) {
  std::string lines =
      fmt::format("{} of stride {}", counted(arrangement.lines(), "line"), arrangement.inner);
  switch (arrangement.kind) {
    case Arrangement::Kind::points:
      return counted(arrangement.lines(), "point");
    case Arrangement::Kind::lines:
      return lines;
    case Arrangement::Kind::core_lines:
      return lines + " on matrix cores";
    default:
      return fmt::format("{} on matrix cores, in {}", lines, counted(arrangement.parts, "tile"));
  }
}

std::string words_for(const Steps& steps, const Step& step) {
  if (step.kind == Step::Kind::map) return "map " + counted(std::ssize(step.nodes), "operation");
  if (step.kind == Step::Kind::product) {
    const Constant& matrix = steps.pass(step.nodes[0]).matrix;
    return fmt::format("pass {} x {}{}", matrix.rows(), matrix.columns,
                       step.needs_table() ? " from a table" : "");
  }
  const int array = steps.array_of(step);
  const bool is_indexed = steps.task().layouts[array].is_indexed();
  if (step.kind == Step::Kind::load)
    return fmt::format("{} array {}", is_indexed ? "gather" : "load", array);
  return fmt::format("{} array {}", is_indexed ? "scatter" : "store", array);
}

}  // namespace

std::string describe_stage(const Blueprint& blueprint, int number) {
  const Stage& stage = blueprint.stages[number];
  std::vector<std::string> steps;
  steps.reserve(stage.steps.size());
  for (const int step : stage.steps)
    steps.push_back(words_for(blueprint.steps, blueprint.steps[step]));
  return fmt::format("Stage {}, {}{}: {}", number + 1, words_for(stage.arrangement),
                     stage.kind == Stage::Kind::work ? "" : ", ahead of need", tally(steps));
}

std::string describe(const Blueprint& blueprint, const Target& target) {
  std::vector<std::string> passes;
  for (int step = 0; step < blueprint.steps.size(); ++step) {
    if (blueprint.steps[step].kind != Step::Kind::product) continue;
    const Pass pass = blueprint.steps.pass(blueprint.steps[step].nodes[0]);
    passes.push_back(fmt::format("{} x {} on {}", pass.matrix.rows(), pass.matrix.columns,
                                 counted(pass.outer * pass.inner, "line")));
  }
  std::string text = fmt::format("Passes: {}.\n", passes.empty() ? "none" : tally(passes));

  if (blueprint.slices.count > 1)
    text += fmt::format("That is for each of {} like components, which have blocks of their own.\n",
                        blueprint.slices.count);
  const std::int64_t for_fields = blueprint.has_arena_on_chip ? blueprint.arena_bytes() : 0;
  text += fmt::format(
      "A block has {} and {}. Its shared memory has {} bytes of fields and {} of weights.\n",
      counted(blueprint.group.true_elements(), "element"), counted(blueprint.threads, "thread"),
      for_fields, blueprint.has_weights_on_chip ? blueprint.weights.bytes() : 0);
  for (int stage = 0; stage < std::ssize(blueprint.stages); ++stage) {
    text +=
        fmt::format("{}{}.\n", describe_stage(blueprint, stage),
                    blueprint.storage.crews[stage].starts_with_barrier ? ", after a barrier" : "");
  }
  if (!blueprint.has_arena_on_chip) {
    text += fmt::format(
        "The work is split at each barrier, where fields pass through a workspace in global "
        "memory: one element's take {} bytes, and a block may have {} of shared memory.\n",
        blueprint.arena_bytes(), blueprint.options.on_chip ? target.max_shared_bytes : 0);
  }
  return text;
}

}  // namespace kiln::element::compiler
