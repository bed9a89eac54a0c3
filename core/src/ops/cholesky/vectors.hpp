// Rows of shared memory, reached in whole vectors of `lanes`.
#pragma once

#include <functional>
#include <span>

#include "ops/cholesky/frame.hpp"

namespace kiln::cholesky {

/// An odd number of vectors, so that threads reach their own rows in different banks.
inline int pitch_for(int width, int lanes) { return (width / lanes | 1) * lanes; }

/// Calls `use(i, row[i])` from `first` to before `end`.
void for_elements(const Pointer& row, int lanes, int first, int end,
                  const std::function<void(int, const Value&)>& use);
/// The last vector is filled with zeros.
void store_elements(Builder& builder, const Pointer& row, int lanes, std::span<const Value> values);

}  // namespace kiln::cholesky
