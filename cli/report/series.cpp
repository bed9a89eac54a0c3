#include "report/series.hpp"

#include <algorithm>

namespace kiln::cli {

std::vector<Series> series_of(std::span<const Run> runs) {
  std::vector<Series> all;
  for (const Run& run : runs) {
    std::vector<Series> own;
    for (const Entry& entry : run.entries) {
      if (entry.is_absent()) continue;
      auto series = std::ranges::find(own, entry.backend, &Series::label);
      if (series == own.end()) series = own.insert(series, {entry.backend});
      series->entries.push_back(&entry);
    }
    for (Series& series : own) {
      const auto has_backend = [&](const Run& other) {
        return std::ranges::count(other.entries, series.label, &Entry::backend) > 0;
      };
      if (std::ranges::count_if(runs, has_backend) > 1) series.label += " (" + run.name + ")";
      all.push_back(std::move(series));
    }
  }
  return all;
}

}  // namespace kiln::cli
