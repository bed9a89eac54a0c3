#pragma once

// The tables that the terminal and the page both show.

#include <span>

#include "report/series.hpp"
#include "report/table.hpp"

namespace kiln::cli {

/// Each run's devices, copy rate and versions.
Table setup_table(std::span<const Run> runs);

/// A row for each backend that was unavailable, with the reason.
Table absence_table(std::span<const Run> runs);

/// The geometric mean and the worst of the scores, by operation, type and backend.
Table summary_table(std::span<const Series> all);

/// Every entry, with the backends of a case together.
Table result_table(std::span<const Series> all);

}  // namespace kiln::cli
