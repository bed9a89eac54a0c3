#pragma once

// What the plots show, as plain data.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "report/series.hpp"

namespace kiln::cli {

struct Point {
  std::size_t series;
  double value;
  const Entry* entry;
};

/// One case's place along a chart, with a point for each backend that got it right.
struct Slot {
  std::string label;
  std::vector<Point> points;
};

struct Chart {
  std::string title;
  bool has_floor;  ///< The values are scores if so, and otherwise microseconds.
  std::vector<Slot> slots;
};

/// A chart for each operation and type. A peer's passes of a fused sum are left out.
std::vector<Chart> charts_of(std::span<const Series> all);

}  // namespace kiln::cli
