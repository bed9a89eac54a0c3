#include "ops/element/compiler/cores.hpp"

#include <algorithm>

namespace kiln::element::compiler {

std::vector<Core> Core::all_of(const Target& target) {
  std::vector<Core> cores;
  const auto same_threads = [](const Fragment::Axis& a, const Fragment::Axis& b) {
    return a.every == b.every && a.count == b.count;
  };
  for (const MatrixCore& matrix_core : target.matrix_cores) {
    for (const bool field_is_a : {true, false}) {
      const Core core(matrix_core, field_is_a, target.subgroup_width);
      const Fragment::Axis& places = field_is_a ? matrix_core.a.column : matrix_core.b.row;
      const Fragment& weights = field_is_a ? matrix_core.b : matrix_core.a;
      if (matrix_core.k == quarters && weights.values() == 1 &&
          same_threads(core.line_axis(), core.result_lines()) &&
          same_threads(places, core.result_places()))
        cores.push_back(core);
    }
  }
  for (Core& core : cores) {
    for (const Core& other : cores) {
      if (other.field_is_a_ == core.field_is_a_ && other.tile_places() == core.tile_places() &&
          other.lines() == 2 * core.lines() && same_threads(other.line_axis(), core.line_axis()))
        core.doubled_ = other.core_;
    }
  }
  return cores;
}

std::optional<Core> Core::doubled() const {
  if (doubled_ == nullptr) return std::nullopt;
  return Core(*doubled_, field_is_a_, threads_);
}

tiles::Value Core::weight_row_of(const tiles::Value& thread) const {
  return shuffled(tiles::start_of(field_is_a_ ? core_->b.column : core_->a.row, thread));
}

void Core::multiply_add(tiles::Builder& k, std::span<tiles::Value> sums, const tiles::Tile& field,
                        const tiles::Value& weight) const {
  const Indices& lines = line_axis().offsets;
  const auto sum_for = [&](std::size_t value) -> tiles::Value& {
    const auto line = std::ranges::find(lines, result_lines().offsets[value]) - lines.begin();
    return sums[line * tile_slots() + shuffled(result_places().offsets[value]) / quarters];
  };
  const tiles::Tile before = tiles::map(sums.size(), sum_for);
  const tiles::Tile weights{weight};
  const tiles::Tile after =
      field_is_a_ ? k.mma(*core_, field, weights, before) : k.mma(*core_, weights, field, before);
  for (std::size_t value = 0; value < after.size(); ++value) sum_for(value) = after[value];
}

}  // namespace kiln::element::compiler
