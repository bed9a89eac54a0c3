#include "ops/matmul/looped_tables.hpp"

#include <algorithm>

#include "numeric.hpp"
#include "ops/matmul/cluster.hpp"

namespace kiln::matmul {
namespace {

std::uint32_t source_code(const Product& product, int column) {
  const auto [term, row] = product.source_of(column);
  return static_cast<std::uint32_t>(term << LoopedTables::term_shift | row);
}

/// A panel's coefficients as a dense array, column by column.
std::vector<double> coefficients(const Product& product, const Group& panel, int panel_rows) {
  std::vector<double> dense(static_cast<std::size_t>(product.columns()) * panel_rows);
  for (std::size_t i = 0; i < panel.rows.size(); ++i) {
    const auto columns = product.columns_of(panel.rows[i]);
    const auto values = product.values_of(panel.rows[i]);
    for (std::size_t e = 0; e < columns.size(); ++e) {
      dense[static_cast<std::size_t>(columns[e]) * panel_rows + i] = values[e];
    }
  }
  return dense;
}

void add_slab(LoopedTables& tables, const Product& product, const LoopedLayout& layout,
              std::span<const int> slab, const std::vector<std::vector<double>>& panels) {
  for (std::size_t i = 0; std::cmp_less(i, tables.slab_rows); ++i) {
    tables.slab_sources.push_back(source_code(product, slab[std::min(i, slab.size() - 1)]));
  }
  const std::uint32_t first = tables.first_entry.back();
  for (const std::vector<double>& panel : panels) {
    for (std::uint32_t place = 0; place < slab.size(); ++place) {
      const auto values = std::span(panel).subspan(
          static_cast<std::size_t>(slab[place]) * layout.panel_rows, layout.panel_rows);
      if (std::ranges::all_of(values, [](double value) { return value == 0; })) continue;
      tables.entry_rows.push_back(tables.slab_rows > 0 ? place : source_code(product, slab[place]));
      tables.entry_values.insert(tables.entry_values.end(), values.begin(), values.end());
    }
    // Padding repeats a row that the panel uses: any other could hold NaN.
    while (tables.entry_rows.size() % layout.unroll != 0) {
      tables.entry_rows.push_back(tables.entry_rows.back());
    }
    tables.entry_values.resize(tables.entry_rows.size() * layout.panel_rows);
    tables.first_entry.push_back(static_cast<std::uint32_t>(tables.entry_rows.size()));
  }
  tables.most_slab_entries =
      std::max(tables.most_slab_entries, static_cast<int>(tables.first_entry.back() - first));
}

}  // namespace

LoopedTables make_looped_tables(const Product& product, const LoopedLayout& layout) {
  // Storing a panel costs about as much as two entries.
  std::vector<Group> panels =
      cluster(product, layout.panel_rows, [](int columns) { return columns + 2.0; });
  panels.resize(round_up(panels.size(), layout.teams));

  std::vector<std::vector<int>> pass_columns;
  int most_columns = 1;
  for (auto first = panels.begin(); first != panels.end(); first += layout.teams) {
    std::vector<int> rows;
    for (const Group& panel : std::span(first, layout.teams)) {
      rows.insert(rows.end(), panel.rows.begin(), panel.rows.end());
    }
    std::ranges::sort(pass_columns.emplace_back(product.columns_used_by(rows)));
    most_columns = std::max(most_columns, static_cast<int>(pass_columns.back().size()));
  }

  LoopedTables tables;
  if (layout.max_slab_rows > 0) {
    const int slabs = ceil_div(most_columns, layout.max_slab_rows);
    tables.slab_rows = round_up(ceil_div(most_columns, slabs), layout.teams);
  }
  const std::size_t slab_step = tables.slab_rows > 0 ? tables.slab_rows : most_columns;

  for (std::size_t pass = 0; pass < pass_columns.size(); ++pass) {
    std::vector<std::vector<double>> dense;
    for (const Group& panel : std::span(panels).subspan(pass * layout.teams, layout.teams)) {
      dense.push_back(coefficients(product, panel, layout.panel_rows));
      tables.c_rows.insert(tables.c_rows.end(), panel.rows.begin(), panel.rows.end());
      tables.c_rows.insert(tables.c_rows.end(), layout.panel_rows - panel.rows.size(),
                           LoopedTables::no_row);
    }
    const std::span<const int> columns = pass_columns[pass];
    for (std::size_t first = 0; first < columns.size(); first += slab_step) {
      const auto slab = columns.subspan(first, std::min(slab_step, columns.size() - first));
      add_slab(tables, product, layout, slab, dense);
    }
    tables.first_slab.push_back(static_cast<std::uint32_t>(tables.first_entry.size() - 1) /
                                layout.teams);
  }
  tables.entry_rows.resize(tables.entry_rows.size() + layout.unroll);
  return tables;
}

}  // namespace kiln::matmul
