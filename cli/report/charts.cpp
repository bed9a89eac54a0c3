#include "report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace kiln::cli {
namespace {

/// The name, and whatever sets the case apart from others of that name.
std::string label_of(const Entry& entry, std::span<const Slot> slots) {
  std::string label = entry.name;
  for (const auto& setting : {std::pair("n", &Entry::n), std::pair("alpha", &Entry::alpha),
                              std::pair("beta", &Entry::beta), std::pair("nrhs", &Entry::nrhs)}) {
    const std::optional<double>& value = entry.*setting.second;
    const auto differs = [&](const Slot& slot) {
      const Entry& other = *slot.points.front().entry;
      return other.name == entry.name && other.*setting.second != value;
    };
    if (value && std::ranges::any_of(slots, differs)) {
      label += fmt::format(" {}={}", setting.first, *value);
    }
  }
  return label;
}

/// Operators go by their non-zeros, other cases by their width, and ties in order of appearance.
std::vector<Slot> slots_of(std::span<const Point> points) {
  std::vector<Slot> slots;
  for (const Point& point : points) {
    auto slot = std::ranges::find_if(slots, [&](const Slot& candidate) {
      const Entry& other = *candidate.points.front().entry;
      return other.n == point.entry->n && other.identity() == point.entry->identity();
    });
    if (slot == slots.end()) slot = slots.emplace(slot);
    slot->points.push_back(point);
  }
  std::ranges::sort(slots, {}, [](const Slot& slot) {
    const Point& first = slot.points.front();
    return std::tie(first.entry->nnz, first.entry->width, first.series, first.entry);
  });
  for (Slot& slot : slots) slot.label = label_of(*slot.points.front().entry, slots);
  return slots;
}

}  // namespace

std::vector<Chart> charts_of(std::span<const Series> all) {
  // In falling order, which puts scores before times and f64 before f32.
  std::map<std::tuple<bool, std::string, std::string>, std::vector<Point>, std::greater<>> groups;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Entry* entry : all[i].entries) {
      if (!entry->time_us || !entry->part_of.empty()) continue;
      const Point point{i, entry->score().value_or(*entry->time_us), entry};
      groups[{entry->floor_us.has_value(), entry->op, entry->dtype}].push_back(point);
    }
  }
  std::vector<Chart> charts;
  for (const auto& [key, points] : groups) {
    const auto& [has_floor, op, dtype] = key;
    charts.push_back(
        {dtype.empty() ? op : fmt::format("{}, {}", op, dtype), has_floor, slots_of(points)});
  }
  return charts;
}

}  // namespace kiln::cli
