#include "cpu/kernels/lane_batch.hpp"

#include "cpu/kernels/families.hpp"
#include "numeric.hpp"
#include "tiles/stages.hpp"

namespace kiln::cpu {

LaneBatch::LaneBatch(codegen::Builder& builder, cholesky::Batch& batch, const std::string& name,
                     int lanes)
    : k_(&builder), lanes_(lanes), operand_(batch.declare(name)) {
  for (int lane = 0; lane < lanes; ++lane) {
    const Value index = min(builder.block_index() * lanes + lane, batch.count() - 1);
    matrices_.push_back(batch.at(operand_, index));
  }
}

void LaneBatch::go_along(const Run& run, const Value& row, const Value& column, const Value& count,
                         const Step& square, const Step& single) const {
  const auto take = [&](const Step& step, const Value& j) {
    const Value offset =
        row.to(codegen::Scalar::u64) * operand_.ld + (column + j).to(codegen::Scalar::u64);
    std::vector<Pointer> entries;
    entries.reserve(matrices_.size());
    for (const Pointer& matrix : matrices_) entries.push_back(matrix + offset);
    step(entries, run.first.advanced(j, run.pitch));
  };
  const Value in_squares = select(count < lanes_, 0, count);
  // The last square overlaps the one before.
  k_->repeat(0, in_squares, lanes_, [&](const Value& j) { take(square, min(j, count - lanes_)); });
  k_->repeat(in_squares, count, 1, [&](const Value& j) { take(single, j); });
}

void LaneBatch::load(const Run& to, const Value& row, const Value& column,
                     const Value& count) const {
  const auto read = [&](const std::vector<Pointer>& entries, int width) {
    return tiles::map(lanes_, [&](std::size_t lane) { return entries[lane].load(width); });
  };
  go_along(
      to, row, column, count,
      [&](const std::vector<Pointer>& entries, const Pointer& vectors) {
        const tiles::Tile square = tiles::transpose(*k_, read(entries, lanes_));
        for (int j = 0; j < lanes_; ++j) (vectors + j * to.pitch).store(square[j]);
      },
      [&](const std::vector<Pointer>& entries, const Pointer& vector) {
        vector.store(pack(read(entries, 1)));
      });
}

void LaneBatch::store(const Run& from, const Value& row, const Value& column,
                      const Value& count) const {
  go_along(
      from, row, column, count,
      [&](const std::vector<Pointer>& entries, const Pointer& vectors) {
        const auto read = [&](std::size_t j) { return (vectors + j * from.pitch).load(lanes_); };
        const tiles::Tile square = tiles::transpose(*k_, tiles::map(lanes_, read));
        for (int lane = 0; lane < lanes_; ++lane) entries[lane].store(square[lane]);
      },
      [&](const std::vector<Pointer>& entries, const Pointer& vector) {
        for (int lane = 0; lane < lanes_; ++lane) entries[lane].store((vector + lane).load());
      });
}

// A band has as many rows as a cache line has entries, so that each of them takes as many lines.
void LaneBatch::prefetch_next(const Value& row, int order) const {
  const int line = cache_line_bytes / ir::size_of(operand_.origin.element());
  const Value& ld = operand_.ld;
  const Value stride = operand_.strides[0].to(codegen::Scalar::u64);
  const int bands = ceil_div(order, line);
  const int rows = ceil_div(order, bands);
  const auto start_of = [&](const Value& share) {
    return share * share * (lanes_ * bands) / (order * order);
  };
  k_->repeat(start_of(row), start_of(row + 1), 1, [&](const Value& band) {
    const Value top = band % bands * rows;
    const Pointer first = matrices_[0] + (band / bands + lanes_).to(codegen::Scalar::u64) * stride +
                          top.to(codegen::Scalar::u64) * ld;
    k_->repeat(0, top + 1, line, [&](const Value& j) {
      for (int r = 0; r < rows; ++r) k_->prefetch(first + j + ld * r);
    });
    for (int r = 0; r < rows; ++r) k_->prefetch(first + top + ld * r + r);
  });
}

}  // namespace kiln::cpu
