#pragma once

#include <functional>

#include "ops/cholesky/workbench.hpp"

namespace kiln::cholesky {

/// Turns the team's A into L, and writes its status. Calls `after_panel` with the first column of
/// each finished panel, while that lies on the workbench.
void factor(const Workbench& bench, const std::function<void(const Value&)>& after_panel);

}  // namespace kiln::cholesky
