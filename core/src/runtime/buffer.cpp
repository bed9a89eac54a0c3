#include "kiln/buffer.hpp"

#include "fail.hpp"
#include "runtime/layout.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

std::uint64_t bytes_in(const Matrix& matrix, std::int64_t elements) {
  return elements * size_of(matrix.dtype());
}

void check_range(std::string_view what, std::int64_t first, std::int64_t count, std::int64_t size) {
  if (first < 0 || count < 0 || first > size || count > size - first) {
    reject("cannot take {} {} from {} on: the matrix has {}", count, what, first, size);
  }
}

Matrix submatrix(const Matrix& whole, std::int64_t first_element, std::int64_t rows,
                 std::int64_t columns) {
  const std::size_t size = span_bytes(whole.dtype(), rows, columns, whole.ld());
  const std::size_t offset = size > 0 ? bytes_in(whole, first_element) : 0;
  return {whole.buffer().slice(offset, size), whole.dtype(), rows, columns, whole.ld()};
}

}  // namespace

void* Buffer::native() const { return state_->allocation->extent.handle; }
std::size_t Buffer::offset() const { return state_->offset; }
std::size_t Buffer::size() const { return state_->size; }

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  if (offset > state_->size || size > state_->size - offset) {
    reject("cannot take {} bytes at offset {} of a buffer of {}", size, offset, state_->size);
  }
  return Buffer(std::make_shared<detail::BufferState>(state_->allocation, state_->offset + offset,
                                                      size, state_->is_read_only));
}

Buffer Buffer::read_only() const {
  return Buffer(std::make_shared<detail::BufferState>(state_->allocation, state_->offset,
                                                      state_->size, true));
}

Matrix::Matrix(const Buffer& buffer, DType dtype, std::int64_t rows, std::int64_t columns,
               std::int64_t ld)
    : buffer_(buffer), dtype_(dtype), rows_(rows), columns_(columns), ld_(ld) {
  const std::size_t needed = span_bytes(dtype, rows, columns, ld);
  if (needed > buffer.size()) {
    reject(
        "a {} x {} {} matrix with a leading dimension of {} needs {} bytes, but its buffer has {}",
        rows, columns, name_of(dtype), ld, needed, buffer.size());
  }
  if (address_of(buffer) % size_of(dtype) != 0) {
    reject("an {} matrix must start at a multiple of {} bytes, not at {:#x}", name_of(dtype),
           size_of(dtype), address_of(buffer));
  }
}

Matrix Matrix::slice_rows(std::int64_t first, std::int64_t count) const {
  check_range("rows", first, count, rows_);
  return submatrix(*this, count > 0 ? first * ld_ : 0, count, columns_);
}

Matrix Matrix::slice_columns(std::int64_t first, std::int64_t count) const {
  check_range("columns", first, count, columns_);
  return submatrix(*this, first, rows_, count);
}

std::size_t span_bytes(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t ld) {
  if (rows < 0 || columns < 0) reject("a matrix cannot be {} x {}", rows, columns);
  if (ld < columns) reject("the leading dimension {} is below the {} columns", ld, columns);
  if (rows == 0 || columns == 0) return 0;
  constexpr std::int64_t max_elements = std::int64_t{1} << 59;
  if (ld > max_elements / rows) {
    reject("{} rows with a leading dimension of {} exceed the address space", rows, ld);
  }
  return ((rows - 1) * ld + columns) * size_of(dtype);
}

std::uint64_t address_of(const Buffer& buffer) {
  return state_of(buffer)->allocation->extent.address + buffer.offset();
}

void check_output(const Buffer& buffer, std::string_view what) {
  const detail::BufferState& state = *state_of(buffer);
  if (state.is_read_only || state.allocation->extent.is_read_only_to_kernels)
    reject("{} is read-only, but the operation writes it: give it memory that can be written",
           what);
}

void check_dtype(DType expected, DType actual, std::string_view what) {
  if (actual != expected)
    reject("{} is {}, but must be {}", what, name_of(actual), name_of(expected));
}

}  // namespace kiln
