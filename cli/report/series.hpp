#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/run.hpp"

namespace kiln::cli {

/// The entries of one backend in one run.
struct Series {
  std::string label;  ///< The backend, and the run too if another has the same backend.
  std::vector<const Entry*> entries;
};

/// In order of appearance, and without the entries of absent backends. They point into `runs`.
std::vector<Series> series_of(std::span<const Run> runs);

}  // namespace kiln::cli
