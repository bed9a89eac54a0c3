// From a user's Reduce to what the planner and the generators take.
#pragma once

#include <bit>
#include <cstdint>

#include "kiln/reduce.hpp"
#include "kiln/sdk/generator.hpp"
#include "tuning/store.hpp"

namespace kiln {

void check_description(const Reduce& reduce);

inline bool is_strided(const Reduce& reduce) { return reduce.layout && reduce.layout->is_strided; }
int input_count(const Reduce& reduce);
int scalar_count(const Reduce& reduce);

/// Kernels are chosen for sizes that are rounded up to a power of two.
inline std::int64_t size_class(std::int64_t size) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}

inline std::int64_t bytes_of_row(const Reduce& reduce) {
  return reduce.columns * static_cast<std::int64_t>(size_of(reduce.dtype));
}
/// The bytes of all the inputs, at the reduction's shape.
std::int64_t input_bytes(const Reduce& reduce);

/// Fills in each size that is 0, so that the inputs take about `bytes`.
Reduce with_shape(Reduce reduce, std::uint64_t bytes);
/// With fewer rows, and then fewer columns, so that the inputs take at most about `bytes`.
Reduce cut_to(Reduce reduce, std::uint64_t bytes);

/// These three need both sizes.
Problem problem_of(const Reduce& reduce);
Parameters features(const Reduce& reduce, std::int64_t alignment);
TuningKey tuning_key(const Reduce& reduce, std::int64_t alignment);

}  // namespace kiln
