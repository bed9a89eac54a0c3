#include "ops/element/structure/lines.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <optional>
#include <utility>

#include "ops/element/structure/form.hpp"

namespace kiln::element::structure {
namespace {

/// Each layer is a pass, and so code of its own.
constexpr std::size_t most_layers = 16;
/// Larger blocks are compared only in the order in which they lie, as the search is cubic.
constexpr int largest_shuffled = 64;

/// Where a block lies in the whole.
struct Line {
  Indices rows;
  Indices columns;

  int height() const { return std::ranges::max(rows) - std::ranges::min(rows); }
};

std::vector<Line> connected_lines(const Constant& matrix) {
  boost::disjoint_sets_with_storage<> linked(matrix.columns);
  for (int row = 0; row < matrix.rows(); ++row) {
    const auto columns = matrix.columns_in(row);
    for (const int column : columns) linked.union_set(columns[0], column);
  }

  std::vector<Line> lines;
  Indices line_of(matrix.columns, -1);
  for (int row = 0; row < matrix.rows(); ++row) {
    if (matrix.columns_in(row).empty()) continue;
    int& line = line_of[linked.find_set(matrix.columns_in(row)[0])];
    if (line < 0) {
      line = static_cast<int>(lines.size());
      lines.emplace_back();
    }
    lines[line].rows.push_back(row);
  }
  for (int column = 0; column < matrix.columns; ++column) {
    if (const int line = line_of[linked.find_set(column)]; line >= 0)
      lines[line].columns.push_back(column);
  }
  return lines;
}

/// The longest rows found the lines. A shorter row joins one that has all its columns.
std::vector<Line> lines_of_rows(const Constant& matrix) {
  Indices order = index_run(0, matrix.rows());
  std::ranges::sort(order, {},
                    [&](int row) { return std::pair(-std::ssize(matrix.columns_in(row)), row); });

  std::vector<Line> lines;
  std::vector<Indices> lines_at(matrix.columns);
  for (const int row : order) {
    const auto columns = matrix.columns_in(row);
    if (columns.empty()) break;
    const Indices& near = lines_at[columns[0]];
    if (near.size() > most_layers) return {};
    const auto home = std::ranges::find_if(
        near, [&](int line) { return std::ranges::includes(lines[line].columns, columns); });
    if (home != near.end()) {
      lines[*home].rows.push_back(row);
      continue;
    }
    for (const int column : columns) lines_at[column].push_back(static_cast<int>(lines.size()));
    lines.push_back({{row}, {columns.begin(), columns.end()}});
  }
  for (Line& line : lines) std::ranges::sort(line.rows);
  return lines;
}

std::vector<Line> lines_of(const Constant& matrix, Grouping grouping) {
  if (grouping == Grouping::connected || grouping == Grouping::parallel)
    return connected_lines(matrix);
  if (grouping == Grouping::rows) return lines_of_rows(matrix);
  std::vector<Line> lines = lines_of_rows(transposed(matrix));
  for (Line& line : lines) std::swap(line.rows, line.columns);
  return lines;
}

Indices columns_by_value(const Constant& matrix, int row) {
  Indices order = index_run(0, matrix.columns);
  std::ranges::sort(order, {},
                    [&](int column) { return std::pair(matrix.at(row, column), column); });
  return order;
}

/// The row whose values are furthest apart, and so best tell the columns apart.
int most_varied_row(const Constant& matrix) {
  const auto smallest_gap = [&](int row) {
    const Indices order = columns_by_value(matrix, row);
    double gap = HUGE_VAL;
    for (std::size_t k = 1; k < order.size(); ++k)
      gap = std::min(gap, matrix.at(row, order[k]) - matrix.at(row, order[k - 1]));
    return gap;
  };
  return std::ranges::max(index_run(0, matrix.rows()), {}, smallest_gap);
}

/// The line, with its rows and columns so ordered that its block is the model, if it can be.
std::optional<Line> aligned(const Line& line, const Block& block, const Constant& model,
                            double share) {
  const Constant& matrix = block.matrix;
  if (matrix.rows() != model.rows() || matrix.columns != model.columns) return std::nullopt;
  if (excess(block, model) <= share) return line;
  if (std::max(model.rows(), model.columns) > largest_shuffled) return std::nullopt;

  Indices columns(model.columns);  // The block's column for each of the model's.
  const auto equal_rows = [&](int row, int model_row) {
    double left = share * block.slack[row];
    for (int j = 0; j < model.columns && left >= 0; ++j)
      left -= std::abs(matrix.at(row, columns[j]) - model.at(model_row, j));
    return left >= 0;
  };

  // Guessing which row is the model's key row settles the order of the columns.
  const int key = most_varied_row(model);
  const Indices key_order = columns_by_value(model, key);
  for (int guess = 0; guess < matrix.rows(); ++guess) {
    const Indices order = columns_by_value(matrix, guess);
    for (int k = 0; k < model.columns; ++k) columns[key_order[k]] = order[k];
    if (!equal_rows(guess, key)) continue;

    Line result;
    Indices unmatched = index_run(0, matrix.rows());
    for (int i = 0; i < model.rows(); ++i) {
      const auto match =
          std::ranges::find_if(unmatched, [&](int row) { return equal_rows(row, i); });
      if (match == unmatched.end()) break;
      result.rows.push_back(line.rows[*match]);
      unmatched.erase(match);
    }
    if (!unmatched.empty()) continue;
    for (const int column : columns) result.columns.push_back(line.columns[column]);
    return result;
  }
  return std::nullopt;
}

/// A layer that is being collected.
struct Pile {
  Constant matrix;
  std::vector<double> slack;
  std::vector<bool> rows_taken;
  std::vector<bool> columns_taken;
  std::vector<Line> lines{};

  bool overlaps(const Line& line) const {
    return std::ranges::any_of(line.rows, [&](int i) { return rows_taken[i]; }) ||
           std::ranges::any_of(line.columns, [&](int j) { return columns_taken[j]; });
  }

  void add(Line line) {
    for (const int row : line.rows) rows_taken[row] = true;
    for (const int column : line.columns) columns_taken[column] = true;
    lines.push_back(std::move(line));
  }

  /// The lines' rows or columns, in the order in which a pass holds them.
  Indices laid_out(Indices Line::* side, int inner) const {
    Indices index;
    for (std::size_t first = 0; first < lines.size(); first += inner) {
      for (std::size_t k = 0; k < (lines[0].*side).size(); ++k)
        for (int i = 0; i < inner; ++i) index.push_back((lines[first + i].*side)[k]);
    }
    return index;
  }

  /// Orders the lines so that the operand or the result needs no gather, if that can be, and
  /// returns `inner`. Otherwise the lines lie along the slowest axis, which suits threads best.
  int arrange() {
    const int count = static_cast<int>(lines.size());
    for (const auto side : {&Line::columns, &Line::rows}) {
      std::ranges::sort(lines, {}, [&](const Line& line) { return (line.*side)[0]; });
      const Indices& first = lines[0].*side;
      const int stride = first.size() > 1 ? first[1] - first[0] : count;
      if (stride > 0 && count % stride == 0 && is_run(laid_out(side, stride))) return stride;
    }
    return count;
  }
};

}  // namespace

std::vector<Layer> find_layers(const Block& block, Grouping grouping, double share) {
  std::vector<Line> lines = lines_of(block.matrix, grouping);
  // Lines that run the same way then meet before others that could take their place.
  const auto side = grouping == Grouping::columns ? &Line::rows : &Line::columns;
  std::ranges::stable_sort(
      lines, {}, [&](const Line& line) { return (line.*side).back() - (line.*side).front(); });

  Cutter cutter(block.matrix, block.slack);
  std::vector<Pile> piles;
  for (const Line& line : lines) {
    Constant matrix = cutter.cut(line.rows, line.columns);
    Block copy{matrix, cutter.slack_of(line.rows)};
    const auto joins = [&](Pile& pile) {
      if (pile.overlaps(line)) return false;
      if (grouping == Grouping::parallel && pile.lines[0].height() != line.height()) return false;
      std::optional<Line> ordered = aligned(line, copy, pile.matrix, share);
      if (ordered) pile.add(*ordered);
      return ordered.has_value();
    };
    if (std::ranges::find_if(piles, joins) != piles.end()) continue;
    if (piles.size() == most_layers) return {};
    piles.push_back({std::move(matrix), std::move(copy.slack),
                     std::vector<bool>(block.matrix.rows()),
                     std::vector<bool>(block.matrix.columns)});
    piles.back().add(line);
  }

  std::vector<Layer> layers;
  for (Pile& pile : piles) {
    const int inner = pile.arrange();
    layers.push_back({std::move(pile.matrix), std::move(pile.slack),
                      static_cast<int>(pile.lines.size()) / inner, inner,
                      pile.laid_out(&Line::rows, inner), pile.laid_out(&Line::columns, inner)});
  }
  return layers;
}

}  // namespace kiln::element::structure
