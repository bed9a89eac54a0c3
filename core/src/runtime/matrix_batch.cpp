#include <algorithm>

#include "fail.hpp"
#include "kiln/buffer.hpp"
#include "runtime/layout.hpp"

namespace kiln {
namespace {

std::int64_t matrix_elements(const MatrixBatch& batch) {
  const std::size_t bytes = span_bytes(batch.dtype(), batch.rows(), batch.columns(), batch.ld());
  return static_cast<std::int64_t>(bytes / size_of(batch.dtype()));
}

/// From its first element to its last. Rejects a shape that makes no sense.
std::size_t bytes_spanned(const MatrixBatch& batch) {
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
  const std::size_t needed = bytes_spanned(*this);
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

}  // namespace kiln
