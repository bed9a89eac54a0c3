#pragma once

#include <cstdint>

namespace kiln::test {

/// How often this thread has called `operator new`, in any library of the process.
std::int64_t heap_allocations();

}  // namespace kiln::test
