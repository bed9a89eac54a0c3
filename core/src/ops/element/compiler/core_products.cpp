#include "ops/element/compiler/core_products.hpp"

#include <algorithm>

namespace kiln::element::compiler {
namespace {

bool has_entries(const Constant& matrix, int first_row, int rows, int first_column, int columns) {
  for (int row = first_row; row < std::min(first_row + rows, matrix.rows()); ++row) {
    const auto end = matrix.entry_columns.begin() + matrix.row_starts[row + 1];
    const auto next =
        std::lower_bound(matrix.entry_columns.begin() + matrix.row_starts[row], end, first_column);
    if (next != end && *next < first_column + columns) return true;
  }
  return false;
}

}  // namespace

CoreProducts::CoreProducts(Frame& frame, const Seating& seating, const Seating& whole,
                           Operands operands)
    : frame_(frame),
      core_(frame.plan.core.value()),
      seating_(seating),
      whole_(whole),
      operands_(std::move(operands)) {}

bool CoreProducts::must_be_fed(int field) const {
  return seating_.arrangement().kind == Arrangement::Kind::core_tiles ||
         frame_.plan.steps.holds_result(field);
}

int CoreProducts::slots_to_feed(int field) const {
  return ceil_div(frame_.plan.steps.pass(field).matrix.columns, Core::quarters);
}

tiles::Tile& CoreProducts::tile_of(int field, int tile) {
  const std::size_t size = core_.lines_per_thread() * core_.tile_slots();
  return tiles_.try_emplace({field, tile}, size, frame_.k.constant(Scalar::f64, 0)).first->second;
}

void CoreProducts::multiply(int field, int tile, int slot, tiles::Tile& sums) {
  const Steps& steps = frame_.plan.steps;
  const Pass pass = steps.pass(field);
  const int parts = seating_.arrangement().parts;
  if (!has_entries(pass.matrix, tile * core_.tile_places(), parts * core_.tile_places(),
                   slot * Core::quarters, Core::quarters))
    return;

  // Beyond the end of a line, point-wise code may have made a NaN, which no weight would cancel.
  const int points = steps.node(pass.operand).points;
  const tiles::Tile operand = tiles::map(whole_.size(), [&](std::size_t i) {
    const int seat = static_cast<int>(i);
    const Value value = operands_(pass.operand, {seat, slot}).to(Scalar::f64);
    return whole_.is_ragged(points, slot) ? select(whole_.has_place(points, seat, slot), value, 0.0)
                                          : value;
  });

  const int matrix = steps.node(field).source;
  const std::tuple key(matrix, tile, slot);
  if (!weights_.contains(key)) {
    const Value& thread = seating_.thread();
    const Index at = frame_.plan.weights.index_of(matrix, thread / core_.threads() % parts, tile,
                                                  slot, thread, core_);
    const Cache cache = frame_.plan.has_weights_on_chip ? Cache::normal : Cache::constant;
    const Value weight = (frame_.weights.value() + at.varying + at.fixed).load(1, cache);
    weights_.emplace(key, frame_.k.named("weight", weight));
  }
  core_.multiply_add(frame_.k, sums, operand, weights_.at(key));
}

void CoreProducts::feed(const Indices& fields, int slot) {
  const Steps& steps = frame_.plan.steps;
  for (const int field : fields) {
    if (slot >= slots_to_feed(field)) continue;
    const int first_term = *std::ranges::find(fields, steps.sum_of(field),
                                              [&](int term) { return steps.sum_of(term); });
    const int tiles = ceil_div(seating_.slots(steps.node(field).points), core_.tile_slots());
    for (int tile = 0; tile < tiles; ++tile) multiply(field, tile, slot, tile_of(first_term, tile));
  }
}

Value CoreProducts::result(int field, Slot slot) {
  const int tile = slot.number / core_.tile_slots();
  if (!tiles_.contains({field, tile})) {
    if (must_be_fed(field)) return frame_.k.constant(frame_.real, -0.0);  // It adds nothing.
    tiles::Tile& sums = tile_of(field, tile);
    for (int from = 0; from < slots_to_feed(field); ++from) multiply(field, tile, from, sums);
  }
  const int value = slot.seat * core_.tile_slots() + slot.number % core_.tile_slots();
  return tile_of(field, tile)[value].to(frame_.real);
}

}  // namespace kiln::element::compiler
