/// @file
/// Device memory, and matrices within it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kiln/export.hpp"
#include "kiln/handle.hpp"
#include "kiln/types.hpp"

namespace kiln {

namespace detail {
struct BufferState;
}

/// A range of device memory, owned by kiln or borrowed from the caller.
class KILN_API Buffer : public detail::Handle<const detail::BufferState> {
 public:
  using Handle::Handle;

  /// A device pointer or a `cl_mem`. The range starts `offset()` bytes into it.
  void* native() const;
  std::size_t offset() const;
  std::size_t size() const;

  Buffer slice(std::size_t offset, std::size_t size) const;
  /// The same memory, which kiln's operations and copies then refuse to write.
  Buffer read_only() const;
};

/// A row-major view of a buffer. Rows start `ld` elements apart.
///
/// `Device::allocate` and `Device::borrow` make one. For a `cl_mem` of your own, pass the result of
/// `Device::borrow_buffer` to the constructor.
class KILN_API Matrix {
 public:
  Matrix(const Buffer& buffer, DType dtype, std::int64_t rows, std::int64_t columns,
         std::int64_t ld);

  const Buffer& buffer() const { return buffer_; }
  DType dtype() const { return dtype_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  std::int64_t ld() const { return ld_; }

  Matrix slice_rows(std::int64_t first, std::int64_t count) const;
  Matrix slice_columns(std::int64_t first, std::int64_t count) const;

 private:
  Buffer buffer_;
  DType dtype_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t ld_;
};

/// A view of `count` row-major matrices of one shape, which start `stride` elements apart. Those
/// that are only read may overlap: with a stride of 0, one serves for all.
class KILN_API MatrixBatch {
 public:
  MatrixBatch(const Buffer& buffer, DType dtype, std::int64_t count, std::int64_t rows,
              std::int64_t columns, std::int64_t ld, std::int64_t stride);
  /// Cuts `stacked` into `count` matrices, each of `rows` of its rows.
  MatrixBatch(const Matrix& stacked, std::int64_t count, std::int64_t rows);

  const Buffer& buffer() const { return buffer_; }
  DType dtype() const { return dtype_; }
  std::int64_t count() const { return count_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  std::int64_t ld() const { return ld_; }
  std::int64_t stride() const { return stride_; }

  /// One matrix of the batch.
  Matrix at(std::int64_t index) const;

 private:
  Buffer buffer_;
  DType dtype_;
  std::int64_t count_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t ld_;
  std::int64_t stride_;
};

}  // namespace kiln
