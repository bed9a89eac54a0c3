#pragma once

#include <cstddef>
#include <functional>

namespace kiln {

/// Runs `task(0)` to `task(count - 1)`, and rethrows the failure of the lowest index. However many
/// threads call this, the process runs no more tasks at once than it has cores. Tasks do not nest.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace kiln
