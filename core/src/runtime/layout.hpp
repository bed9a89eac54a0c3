// Where matrices lie in device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kiln/buffer.hpp"

namespace kiln {

/// The bytes from a matrix's first element to its last. Rejects a shape that makes no sense.
std::size_t span_bytes(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t ld);

/// Where a buffer starts in its address space.
std::uint64_t address_of(const Buffer& buffer);

/// Whether the start of every row is a multiple of `bytes`.
bool is_aligned(const Matrix& matrix, std::int64_t bytes);

/// Whether two matrices share an element. Interleaved rows, or padding, do not count.
bool overlap(const Matrix& a, const Matrix& b);

/// The bytes from a batch's first element to its last. Rejects a shape that makes no sense.
std::size_t span_bytes(const MatrixBatch& batch);
/// Whether the matrices lie one after another or side by side, so that no two share an element.
bool are_apart(const MatrixBatch& batch);
/// Whether two batches share an element. One whose matrices are not apart counts as all it spans.
bool overlap(const MatrixBatch& a, const MatrixBatch& b);

/// Rejects `what` unless a kernel may write it.
void check_output(const Buffer& buffer, std::string_view what);

/// Rejects `what` unless it is of the `expected` type.
void check_dtype(DType expected, DType actual, std::string_view what);

}  // namespace kiln
