#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "harness/cases.hpp"

namespace kiln::cli {

using CaseStep = std::function<void(std::size_t index)>;

/// Calls `work` for each case on `jobs` threads, and shows the progress on a terminal. A device
/// times one case at a time, so the others in flight compile meanwhile.
///
/// `print` is called for one case at a time, in their order, as soon as that case's work is done.
/// After an exception no more cases start, and it is rethrown when those in flight have ended.
void sweep(std::span<const Case> cases, int jobs, const CaseStep& work, const CaseStep& print);

}  // namespace kiln::cli
