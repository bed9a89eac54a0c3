#pragma once

#include "kiln/reduce.hpp"
#include "tuning/scratch.hpp"

namespace kiln::reduce {

/// No kernel gains from rows that are aligned to more bytes.
constexpr std::int64_t widest_load = 16;

/// Random inputs for a reduction that has both its sizes, which is checked in a few windows of
/// rows.
Scratch make_scratch(const Device& device, const Reduce& reduce, std::int64_t alignment);

}  // namespace kiln::reduce
