#include "ops/element/compiler/padding.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

namespace kiln::element::compiler {
namespace {

constexpr int sampled_block = 128;
/// Twice the memory is as bad as so many more cycles for each access.
constexpr double growth_cost = 0.6;

struct Sample {
  std::vector<ElementPoint> reached;
  double weight;
};

/// The ends of lines and of planes, as far as they nest. Other gaps would make a thread's slots lie
/// at uneven distances.
std::vector<Padding> paddings_for(int points, const Traffic& traffic, int banks) {
  std::set<int> periods;
  for (const auto& [arrangement, count] : traffic) {
    if (arrangement.kind == Arrangement::Kind::points) continue;
    periods.insert({arrangement.inner, points / arrangement.outer});
  }
  Indices nested;
  for (const int period : periods) {
    const auto nests = [&](int other) { return period % other == 0 || other % period == 0; };
    if (period > 1 && period < points && std::ranges::all_of(periods, nests))
      nested.push_back(period);
  }

  std::vector<Padding> paddings;
  const int most_first = nested.empty() ? 0 : nested.size() == 1 ? banks - 1 : 3;
  for (int first = 0; first <= most_first; ++first) {
    for (int second = 0; second < (nested.size() > 1 ? banks : 1); ++second) {
      Padding& padding = paddings.emplace_back();
      if (first > 0) padding.first = {nested[0], first};
      if (second > 0) padding.second = {nested[1], second};
    }
  }
  return paddings;
}

/// Threads go a row of banks at a time, and take a cycle for each of them that the busiest serves.
double cycles_of(const Sample& sample, const Padding& padding, int run, int run_stride, int banks) {
  int cycles = 0;
  int rows = 0;
  for (auto row = sample.reached.begin(); row != sample.reached.end(); row += banks) {
    std::array<int, 32> users{};
    int busiest = 0;
    for (const auto [element, point] : std::span(row, banks)) {
      if (element < 0) continue;
      const int offset =
          element / run * run_stride + padding.offset_of(point) * run + element % run;
      busiest = std::max(busiest, ++users[offset % banks]);
    }
    cycles += busiest;
    rows += busiest > 0 ? 1 : 0;
  }
  return sample.weight * cycles / rows;
}

}  // namespace

Banking choose_banking(const std::map<int, Traffic>& traffic, const Group& group,
                       const std::optional<Core>& core, int value_bytes) {
  const int banks = banks_for(value_bytes);
  std::vector<Banking> bankings(group.elements > group.run ? banks / group.run : 1);
  std::vector<double> costs(bankings.size());

  for (const auto& [points, accesses] : traffic) {
    std::vector<Sample> samples;
    double weight = 0;
    for (const auto& [arrangement, count] : accesses) {
      samples.push_back({first_access(arrangement, group, core, points, sampled_block),
                         static_cast<double>(count) * points});
      weight += samples.back().weight;
    }
    const std::vector<Padding> paddings = paddings_for(points, accesses, banks);
    for (int extra = 0; extra < std::ssize(bankings); ++extra) {
      const int residue = extra * group.run;
      double least = std::numeric_limits<double>::infinity();
      for (const Padding& padding : paddings) {
        double cost = growth_cost * weight * (padding.offset_of(points - 1) + 1) / points;
        for (const Sample& sample : samples)
          cost += cycles_of(sample, padding, group.run, residue, banks);
        if (cost >= least) continue;
        least = cost;
        bankings[extra].paddings[points] = padding;
      }
      bankings[extra].residue = residue;
      costs[extra] += least;
    }
  }
  return bankings[std::ranges::min_element(costs) - costs.begin()];
}

}  // namespace kiln::element::compiler
