#include "ops/cholesky/squares.hpp"

#include "fail.hpp"

namespace kiln::cholesky {
namespace {

const MatrixCore& fastest_core(const Target& target) {
  if (target.matrix_cores.empty() || !target.has_shuffles) refuse("it needs matrix cores");
  return target.matrix_cores.front();
}

}  // namespace

// NVIDIA's cores deal out the rows of D as they do those of A, and AMD's its columns as those of B.
Squares::Squares(const Target& target)
    : core_(&fastest_core(target)),
      is_transposed_(core_->d.row.every != core_->a.row.every),
      down_(is_transposed_ ? &core_->d.column : &core_->d.row),
      across_(is_transposed_ ? &core_->d.row : &core_->d.column) {
  if (across_->count != depth() || (is_transposed_ && stack() != 1))
    refuse("the matrix cores cannot take their own results as operands");
}

void Squares::add_product(codegen::Builder& builder, const codegen::FieldArray& sums,
                          const tiles::Tile& x, const codegen::Value& y) const {
  for (int top = 0; top < std::ssize(x); top += stack()) {
    std::vector<const codegen::Variable*> stacked(core_->d.values());
    for (int next = top * values(); const codegen::Variable*& sum : stacked) sum = &sums[next++];
    tiles::Tile a(x.begin() + top, x.begin() + top + stack());
    tiles::Tile b{y};
    if (is_transposed_) std::swap(a, b);
    tiles::contract(builder, *core_, stacked, a, b);
  }
}

}  // namespace kiln::cholesky
