#include "ops/element/compiler/core_products.hpp"

#include <algorithm>

namespace kiln::element::compiler {
namespace {

bool has_entries(const Constant& matrix, int first_row, int rows, int first_column, int columns) {
  for (int row = first_row; row < std::min(first_row + rows, matrix.rows()); ++row) {
    const auto present = matrix.columns_in(row);
    const auto next = std::ranges::lower_bound(present, first_column);
    if (next != present.end() && *next < first_column + columns) return true;
  }
  return false;
}

}  // namespace

CoreProducts::CoreProducts(Frame& frame, const Seating& seating, const Seating& whole,
                           Operands operands)
    : frame_(frame),
      core_(frame.blueprint.core.value()),
      seating_(seating),
      whole_(whole),
      operands_(std::move(operands)) {}

bool CoreProducts::must_be_fed(int field) const {
  return seating_.arrangement().kind == Arrangement::Kind::core_tiles ||
         frame_.blueprint.steps.holds_result(field);
}

int CoreProducts::slots_to_feed(int field) const {
  return ceil_div(frame_.blueprint.steps.pass(field).matrix.columns, Core::quarters);
}

tiles::Tile& CoreProducts::tile_of(int field, int tile) {
  const std::size_t size = core_.lines_per_thread() * core_.tile_slots();
  return tiles_.try_emplace({field, tile}, size, frame_.k.constant(Scalar::f64, 0)).first->second;
}

// Beyond the end of a line, point-wise code may have made a NaN, which no weight would cancel.
tiles::Tile CoreProducts::operand_of(int field, int slot) {
  const int operand = frame_.blueprint.steps.pass(field).operand;
  const int points = frame_.blueprint.steps.node(operand).points;
  return tiles::map(whole_.size(), [&](std::size_t i) {
    const int seat = static_cast<int>(i);
    const Value value = operands_(operand, {seat, slot}).to(Scalar::f64);
    return whole_.is_ragged(points, slot) ? select(whole_.has_place(points, seat, slot), value, 0.0)
                                          : value;
  });
}

Value CoreProducts::weight_of(int matrix, int tile, int slot) {
  const std::tuple key(matrix, tile, slot);
  if (!weights_.contains(key)) {
    const Value& thread = seating_.thread();
    const Value part = thread / core_.threads() % seating_.arrangement().parts;
    const Index at = frame_.blueprint.weights.index_of(matrix, part, tile, slot, thread, core_);
    const Cache cache = frame_.blueprint.has_weights_on_chip ? Cache::normal : Cache::constant;
    const Value weight = (frame_.weights.value() + at.varying + at.fixed).load(1, cache);
    weights_.emplace(key, frame_.k.named("weight", weight));
  }
  return weights_.at(key);
}

void CoreProducts::multiply(std::span<const Term> terms, int tile, int slot) {
  const Steps& steps = frame_.blueprint.steps;
  const int matrix = steps.node(terms[0].field).source;
  tiles::Tile sums;
  for (const Term& term : terms)
    std::ranges::copy(tile_of(term.sum, tile), std::back_inserter(sums));
  if (!has_entries(steps.task().graph.matrices[matrix], tile * core_.tile_places(),
                   seating_.arrangement().parts * core_.tile_places(), slot * Core::quarters,
                   Core::quarters))
    return;

  tiles::Tile operands;
  for (const Term& term : terms)
    std::ranges::copy(operand_of(term.field, slot), std::back_inserter(operands));
  const Core core = terms.size() > 1 ? core_.doubled().value() : core_;
  core.multiply_add(frame_.k, sums, operands, weight_of(matrix, tile, slot));
  for (auto next = sums.begin(); const Term& term : terms) {
    for (Value& sum : tile_of(term.sum, tile)) sum = *next++;
  }
}

void CoreProducts::feed(const Indices& fields, int slot) {
  const Steps& steps = frame_.blueprint.steps;
  std::vector<std::vector<Term>> batches;
  for (const int field : fields) {
    if (slot >= slots_to_feed(field)) continue;
    const Term term{field, *std::ranges::find(fields, steps.sum_of(field),
                                              [&](int other) { return steps.sum_of(other); })};
    const auto mate = std::ranges::find_if(batches, [&](const std::vector<Term>& batch) {
      return core_.doubled() && batch.size() == 1 && batch[0].sum != term.sum &&
             steps.node(batch[0].field).source == steps.node(field).source;
    });
    (mate != batches.end() ? *mate : batches.emplace_back()).push_back(term);
  }
  for (const std::vector<Term>& batch : batches) {
    const int slots = seating_.slots(steps.node(batch[0].field).points);
    for (int tile = 0; tile * core_.tile_slots() < slots; ++tile) multiply(batch, tile, slot);
  }
}

Value CoreProducts::result(int field, Slot slot) {
  const int tile = slot.number / core_.tile_slots();
  if (!tiles_.contains({field, tile})) {
    if (must_be_fed(field)) return frame_.k.constant(frame_.real, -0.0);  // It adds nothing.
    const Term alone{field, field};
    for (int from = 0; from < slots_to_feed(field); ++from) multiply({&alone, 1}, tile, from);
  }
  const int value = slot.seat * core_.tile_slots() + slot.number % core_.tile_slots();
  return tile_of(field, tile)[value].to(frame_.real);
}

}  // namespace kiln::element::compiler
