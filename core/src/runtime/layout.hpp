// Where matrices lie in device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "kiln/view.hpp"

namespace kiln {

/// The bytes from a matrix's first element to its last. Rejects a shape that makes no sense.
std::size_t span_bytes(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t ld);

/// Where a buffer starts in its address space.
std::uint64_t address_of(const Buffer& buffer);

/// Such as "(100, 5, 27)".
std::string text_of(const Axes& axes);

/// Rejects `what` unless a kernel may write it.
void check_output(const Buffer& buffer, std::string_view what);

/// Rejects `what` unless it is of the `expected` type.
void check_dtype(DType expected, DType actual, std::string_view what);

}  // namespace kiln
