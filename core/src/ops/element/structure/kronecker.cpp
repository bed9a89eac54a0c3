#include "ops/element/structure/kronecker.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace kiln::element::structure {
namespace {

constexpr int sampled_entries = 16;

/// Factors that are read off around a pivot carry the noise of several rows. Up to this multiple of
/// the slack, a better fit may still be within it.
constexpr double hopeful_excess = 8;
/// Above this multiple, a better fit is worth its time, since later steps need some slack too.
constexpr double comfortable_excess = 0.25;

/// Entries of a part of a block, in the part's numbering. The first is the largest that was seen.
std::vector<Entry> sample_entries(const Block& block, Range rows, Range columns) {
  std::minstd_rand random;
  std::vector<Entry> samples(1);
  std::vector<Entry> candidates;
  for (int k = 0; k < sampled_entries; ++k) {
    const int row = static_cast<int>(random() % rows.count);
    candidates.clear();
    for_row(block.matrix, rows[row], [&](int column, double value) {
      const int offset = column - columns.first;
      if (offset < 0 || column >= columns[columns.count] || offset % columns.step != 0) return;
      if (std::abs(value) <= block.slack[rows[row]]) return;
      candidates.push_back({row, offset / columns.step, value});
      if (std::abs(value) > std::abs(samples[0].value)) samples[0] = candidates.back();
    });
    if (!candidates.empty()) samples.push_back(candidates[random() % candidates.size()]);
  }
  return samples;
}

Factors factors_around(const Entry& pivot, const Block& block, Split split) {
  const Constant& matrix = block.matrix;
  const Range slow_rows{pivot.row % split.rows, matrix.rows() / split.rows, split.rows};
  const Range slow_columns{pivot.column % split.columns, matrix.columns / split.columns,
                           split.columns};
  const Range fast_rows{pivot.row - slow_rows.first, split.rows};
  const Range fast_columns{pivot.column - slow_columns.first, split.columns};

  Cutter cutter(matrix, block.slack);
  Factors factors{cutter.cut(slow_rows.indices(), slow_columns.indices()),
                  cutter.cut(fast_rows.indices(), fast_columns.indices()),
                  cutter.slack_of(slow_rows.indices()), cutter.slack_of(fast_rows.indices())};
  for (double& value : factors.fast.entry_values) value /= pivot.value;

  const double slow_norm = row_norm(factors.slow, pivot.row / split.rows);
  const double fast_norm = row_norm(factors.fast, pivot.row % split.rows);
  for (double& slack : factors.slow_slack) slack /= fast_norm;
  for (double& slack : factors.fast_slack) slack /= slow_norm;
  return factors;
}

/// Fits the non-zeros of one factor to the block by least squares, with each row weighted by its
/// slack.
void refit(const Block& block, Factors& factors, bool fit_slow) {
  const Constant& slow = factors.slow;
  const Constant& fast = factors.fast;
  Constant& fitted = fit_slow ? factors.slow : factors.fast;
  std::vector<double> correlations(fitted.nonzeros());
  std::vector<double> squares(fitted.nonzeros());
  std::vector<double> dense(block.matrix.columns);

  for (int row = 0; row < block.matrix.rows(); ++row) {
    const double slack = block.slack[row];
    if (slack == 0) continue;
    const int i = row / fast.rows();
    const int k = row % fast.rows();
    for_row(block.matrix, row, [&](int column, double value) { dense[column] = value; });
    for (int s = slow.row_starts[i]; s < slow.row_starts[i + 1]; ++s) {
      for (int f = fast.row_starts[k]; f < fast.row_starts[k + 1]; ++f) {
        // Fitting the residual keeps the rounding of these sums out of the factor.
        const double residual =
            dense[slow.entry_columns[s] * fast.columns + fast.entry_columns[f]] -
            slow.entry_values[s] * fast.entry_values[f];
        const double other = (fit_slow ? fast.entry_values[f] : slow.entry_values[s]) / slack;
        correlations[fit_slow ? s : f] += other * (residual / slack);
        squares[fit_slow ? s : f] += other * other;
      }
    }
    for_row(block.matrix, row, [&](int column, double) { dense[column] = 0; });
  }
  for (int k = 0; k < fitted.nonzeros(); ++k) {
    if (squares[k] > 0) fitted.entry_values[k] += correlations[k] / squares[k];
  }
}

}  // namespace

std::vector<int> divisors_of(int number) {
  std::vector<int> divisors;
  for (int k = 1; k * k <= number; ++k) {
    if (number % k != 0) continue;
    divisors.push_back(k);
    if (k * k != number) divisors.push_back(number / k);
  }
  std::ranges::sort(divisors);
  return divisors;
}

std::vector<Split> plausible_splits(const Block& block, Range rows, Range columns) {
  const std::vector<Entry> samples = sample_entries(block, rows, columns);
  const Entry& pivot = samples[0];
  const auto slack = [&](int row) { return block.slack[rows[row]]; };

  // In a product, exchanging the fast indices of two entries leaves their own product as it is.
  const auto fits = [&](const Entry& entry, Split split) {
    const int down = pivot.row % split.rows - entry.row % split.rows;
    const int across = pivot.column % split.columns - entry.column % split.columns;
    const double x = block.matrix.at(rows[entry.row + down], columns[entry.column + across]);
    const double y = block.matrix.at(rows[pivot.row - down], columns[pivot.column - across]);
    const double allowed =
        slack(entry.row) * std::abs(pivot.value) + slack(pivot.row) * std::abs(entry.value) +
        slack(entry.row + down) * std::abs(y) + slack(pivot.row - down) * std::abs(x);
    return std::abs(entry.value * pivot.value - x * y) <= allowed;
  };

  std::vector<Split> splits;
  const std::vector<int> widths = divisors_of(columns.count);
  for (const int height : divisors_of(rows.count)) {
    for (const int width : widths) {
      if ((height == 1 && width == 1) || (height == rows.count && width == columns.count)) continue;
      const Split split{height, width};
      if (std::all_of(samples.begin() + 1, samples.end(), [&](auto& e) { return fits(e, split); }))
        splits.push_back(split);
    }
  }
  return splits;
}

std::optional<Factors> factorise(const Block& block, Split split) {
  const Entry pivot = largest_entry(block.matrix);
  if (pivot.value == 0) return std::nullopt;
  Factors factors = factors_around(pivot, block, split);

  // The factors of a sparse matrix that is no product can have a far denser one.
  const std::int64_t nonzeros = std::int64_t{factors.slow.nonzeros()} * factors.fast.nonzeros();
  if (nonzeros > 4 * std::int64_t{block.matrix.nonzeros()}) return std::nullopt;

  double error = excess(block, kronecker(factors.slow, factors.fast));
  if (error > comfortable_excess && error <= hopeful_excess) {
    Factors better = factors;
    refit(block, better, true);
    refit(block, better, false);
    const double better_error = excess(block, kronecker(better.slow, better.fast));
    if (better_error < error) {
      factors = std::move(better);
      error = better_error;
    }
  }
  if (error > 1) return std::nullopt;
  return factors;
}

}  // namespace kiln::element::structure
