#pragma once

#include <optional>
#include <string>

#include "report/run.hpp"
#include "report/table.hpp"

namespace kiln::cli {

struct Comparison {
  Table table;          ///< Every result that was `ok` in the baseline, the worst change first.
  std::string verdict;  ///< One line.
  bool fails = false;
};

/// With `max_slowdown`, a percentage, it fails if a result is slower by more than that or is no
/// longer `ok`. Throws if the runs have no result in common.
Comparison compare(const Run& baseline, const Run& run, std::optional<double> max_slowdown);

}  // namespace kiln::cli
