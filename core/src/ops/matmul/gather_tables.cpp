#include "ops/matmul/gather_tables.hpp"

#include <algorithm>
#include <numeric>

#include "numeric.hpp"

namespace kiln::matmul {
namespace {

/// Shared memory serves this many bytes at once, if each lies in a bank of its own.
constexpr int all_banks_bytes = 128;

struct Gathered {
  int place;
  double weight;
};
using GatheredRow = std::vector<Gathered>;

/// Padding repeats a place that A uses, since any other could hold a NaN.
GatheredRow gather_row(const Product& product, const GatherLayout& layout, int row, int team,
                       int width) {
  const auto place_of = [&](int column) {
    const auto [term, source_row] = product.source_of(column);
    return team * layout.pitch + layout.term_starts[term] + source_row;
  };
  GatheredRow entries;
  for (std::size_t i = 0; i < product.columns_of(row).size(); ++i)
    entries.push_back({place_of(product.columns_of(row)[i]), product.values_of(row)[i]});
  entries.resize(width,
                 {entries.empty() ? place_of(product.entry_columns[0]) : entries[0].place, 0});
  return entries;
}

/// How many of the threads that are served together would wait with a read of `place` at `step`.
int conflicts(std::span<const GatheredRow> rows, const GatheredRow& mine, int step, int place,
              int banks) {
  int count = 0;
  for (const GatheredRow& other : rows) {
    if (&other == &mine) continue;
    if (other[step].place == place) return 0;  // One read serves both.
    count += (other[step].place - place) % banks == 0 ? 1 : 0;
  }
  return count;
}

/// A sum may take its terms in any order. Each thread in turn swaps pairs of its own, for as long
/// as that avoids conflicts.
void avoid_conflicts(std::span<GatheredRow> rows, int banks) {
  const auto width = static_cast<int>(rows[0].size());
  for (int sweep = 0, swaps = 1; sweep < 8 && swaps > 0; ++sweep) {
    swaps = 0;
    for (GatheredRow& row : rows) {
      const auto cost = [&](int step, int entry) {
        return conflicts(rows, row, step, row[entry].place, banks);
      };
      for (int a = 0; a < width; ++a) {
        for (int b = 0, now = cost(a, a); b < width && now > 0; ++b) {
          if (cost(a, b) + cost(b, a) >= now + cost(b, b)) continue;
          std::swap(row[a], row[b]);
          now = cost(a, a);
          ++swaps;
        }
      }
    }
  }
}

}  // namespace

std::vector<int> GatherLayout::widths(const Product& product) const {
  std::vector<int> most(ceil_div(product.rows(), team_size));
  for (int row = 0; row < product.rows(); ++row) {
    int& width = most[row / team_size];
    width = std::max(width, static_cast<int>(product.columns_of(row).size()));
  }
  return most;
}

GatherTables make_gather_tables(const Product& product, const GatherLayout& layout) {
  const int banks = all_banks_bytes / product.element_bytes();
  GatherTables tables;
  for (int first_row = 0; const int width : layout.widths(product)) {
    // A thread with no row goes through the motions, as the last that has one.
    std::vector<GatheredRow> rows;
    for (int thread = 0; thread < layout.threads; ++thread) {
      const int last = std::min(thread, layout.teams * layout.team_size - 1);
      const int row = std::min(first_row + last % layout.team_size, product.rows() - 1);
      rows.push_back(gather_row(product, layout, row, last / layout.team_size, width));
    }
    for (int first = 0; first < layout.threads; first += banks)
      avoid_conflicts(std::span(rows).subspan(first, banks), banks);
    for (int entry = 0; entry < width; ++entry) {
      for (const GatheredRow& row : rows) {
        tables.places.push_back(row[entry].place * product.element_bytes());
        tables.weights.push_back(row[entry].weight);
      }
    }
    first_row += layout.team_size;
  }
  return tables;
}

}  // namespace kiln::matmul
