#pragma once

#include <cstddef>
#include <functional>

namespace kiln {

/// Lets a caller end long work, by throwing. It may be empty.
using Checkpoint = std::function<void()>;

/// Runs `task(0)` to `task(count - 1)`, and rethrows the failure of the lowest index. However many
/// threads call this, the process runs no more tasks at once than it has cores. Tasks do not nest.
/// The calling thread passes `checkpoint` ahead of each of its own tasks. Once that throws no task
/// starts, and the exception is rethrown when those that have started are done.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task,
                  const Checkpoint& checkpoint = {});

}  // namespace kiln
