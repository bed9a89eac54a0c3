#include <algorithm>

#include "fail.hpp"
#include "kiln/buffer.hpp"
#include "runtime/layout.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

std::int64_t matrix_elements(const MatrixBatch& batch) {
  const std::size_t bytes = span_bytes(batch.dtype(), batch.rows(), batch.columns(), batch.ld());
  return static_cast<std::int64_t>(bytes / size_of(batch.dtype()));
}

bool follow_each_other(const MatrixBatch& batch) {
  return batch.count() <= 1 || batch.stride() >= matrix_elements(batch);
}

bool lie_side_by_side(const MatrixBatch& batch) {
  return batch.stride() >= batch.columns() &&
         batch.ld() >= (batch.count() - 1) * batch.stride() + batch.columns();
}

/// Walks a batch's runs of bytes in the order of their addresses.
class RowWalk {
 public:
  explicit RowWalk(const MatrixBatch& batch) : first_(address_of(batch.buffer())) {
    const std::uint64_t size = size_of(batch.dtype());
    const Axis rows{batch.rows(), batch.ld() * size};
    const Axis matrices{batch.stride() == 0 ? 1 : batch.count(), batch.stride() * size};
    length_ = batch.columns() * size;
    if (batch.stride() == 0 || follow_each_other(batch)) {
      outer_ = matrices;
      inner_ = rows;
    } else if (lie_side_by_side(batch)) {
      outer_ = rows;
      inner_ = matrices;
    } else {
      length_ = span_bytes(batch);
    }
  }

  bool done() const { return index_ == outer_.count * inner_.count; }
  std::uint64_t start() const {
    return first_ + index_ / inner_.count * outer_.bytes + index_ % inner_.count * inner_.bytes;
  }
  std::uint64_t end() const { return start() + length_; }
  void next() { ++index_; }

 private:
  struct Axis {
    std::int64_t count = 1;
    std::uint64_t bytes = 0;
  };

  std::uint64_t first_;
  std::uint64_t length_ = 0;
  Axis outer_;
  Axis inner_;
  std::int64_t index_ = 0;
};

std::int64_t stacked_stride(const Matrix& stacked, std::int64_t count, std::int64_t rows) {
  if (rows <= 0 || stacked.rows() % rows != 0 || stacked.rows() / rows != count) {
    reject("a matrix of {} rows is not {} matrices of {} rows", stacked.rows(), count, rows);
  }
  return std::min(rows, stacked.rows()) * stacked.ld();
}

}  // namespace

MatrixBatch::MatrixBatch(const Buffer& buffer, DType dtype, std::int64_t count, std::int64_t rows,
                         std::int64_t columns, std::int64_t ld, std::int64_t stride)
    : buffer_(buffer),
      dtype_(dtype),
      count_(count),
      rows_(rows),
      columns_(columns),
      ld_(ld),
      stride_(stride) {
  const std::size_t needed = span_bytes(*this);
  if (needed > buffer.size()) {
    reject(
        "{} {} matrices of {} x {}, with a leading dimension of {} and a stride of {}, need {} "
        "bytes, but their buffer has {}",
        count, name_of(dtype), rows, columns, ld, stride, needed, buffer.size());
  }
  if (count > 0) at(0);  // Checks the address.
}

MatrixBatch::MatrixBatch(const Matrix& stacked, std::int64_t count, std::int64_t rows)
    : MatrixBatch(stacked.buffer(), stacked.dtype(), count, rows, stacked.columns(), stacked.ld(),
                  stacked_stride(stacked, count, rows)) {}

Matrix MatrixBatch::at(std::int64_t index) const {
  if (index < 0 || index >= count_) reject("there is no matrix {} in a batch of {}", index, count_);
  const std::size_t size = span_bytes(dtype_, rows_, columns_, ld_);
  const std::size_t offset = size > 0 ? index * stride_ * size_of(dtype_) : 0;
  return {buffer_.slice(offset, size), dtype_, rows_, columns_, ld_};
}

std::size_t span_bytes(const MatrixBatch& batch) {
  if (batch.count() < 0) reject("a batch cannot have {} matrices", batch.count());
  if (batch.stride() < 0) reject("the stride is {}, but cannot be negative", batch.stride());
  const std::int64_t last = matrix_elements(batch);
  if (batch.count() == 0) return 0;
  constexpr std::int64_t max_elements = std::int64_t{1} << 59;
  if (batch.stride() > max_elements / batch.count()) {
    reject("{} matrices with a stride of {} exceed the address space", batch.count(),
           batch.stride());
  }
  return last == 0 ? 0 : ((batch.count() - 1) * batch.stride() + last) * size_of(batch.dtype());
}

bool are_apart(const MatrixBatch& batch) {
  return follow_each_other(batch) || lie_side_by_side(batch);
}

bool overlap(const MatrixBatch& a, const MatrixBatch& b) {
  const auto extent = [](const MatrixBatch& batch) {
    const auto elements = static_cast<std::int64_t>(span_bytes(batch) / size_of(batch.dtype()));
    return Matrix(batch.buffer(), batch.dtype(), 1, elements, elements);
  };
  if (a.count() == 0 || b.count() == 0 || !overlap(extent(a), extent(b))) return false;

  for (RowWalk of_a(a), of_b(b); !of_a.done() && !of_b.done();) {
    if (of_a.end() <= of_b.start()) {
      of_a.next();
    } else if (of_b.end() <= of_a.start()) {
      of_b.next();
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace kiln
