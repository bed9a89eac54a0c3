#include "plans/cholesky_scratch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "ops/cholesky/residual.hpp"
#include "tuning/random_data.hpp"
#include "tuning/timer.hpp"

namespace kiln {
namespace {

/// Prime, so that a matrix that is read from the wrong place holds other values.
constexpr std::int64_t distinct_matrices = 7;

/// Lower triangles that are well conditioned both as A and as L: the rest of such a symmetric
/// matrix has a norm near `1.15 * sqrt(order)`.
std::vector<double> random_triangles(const cholesky::Task& task) {
  const int n = task.order;
  std::vector<double> values(distinct_matrices * n * n);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const bool on_diagonal = i / n % n == i % n;
    values[i] = random_value(task.dtype, i) + (on_diagonal ? 2 + 2 * std::sqrt(n) : 0);
  }
  return values;
}

}  // namespace

CholeskyScratch::CholeskyScratch(const Device& device, const cholesky::Task& task,
                                 std::int64_t count)
    : task_(task), stream_(device.create_stream()) {
  operands_.resize(cold_sets(device, count * bytes_per_matrix(task)));
  const std::int64_t n = task.order;
  const auto add_batch = [&](std::int64_t columns) {
    const std::int64_t size = count * n * columns;
    Matrix all = device.allocate(task.dtype, 1, std::ssize(operands_) * size);
    for (std::int64_t first = 0; CholeskyOperands & set : operands_) {
      set.batches.emplace_back(all.slice_columns(first, size).buffer(), task.dtype, count, n,
                               columns, columns, n * columns);
      first += size;
    }
    return all;
  };
  fill_repeating(stream_, add_batch(n), random_triangles(task));
  if (task.factors()) add_batch(n);
  if (task.solves()) {
    fill_random(stream_, add_batch(task.right_hand_sides));
    add_batch(task.right_hand_sides);
  }
  for (CholeskyOperands& set : operands_) {
    if (task.factors()) set.status = device.allocate(DType::i32, 1, count);
    sets_.push_back(set.arrays());
  }
  scalars_ = operands_.front().scalars();
}

std::int64_t CholeskyScratch::bytes_per_matrix(const cholesky::Task& task) {
  const std::int64_t columns = (task.factors() ? 2 : 1) * task.order + 2 * task.right_hand_sides;
  return task.order * columns * task.element_bytes();
}

double CholeskyScratch::check(const Launch& launch) {
  const CholeskyOperands& set = operands_.front();
  const std::int64_t last = set.count() - 1;
  const std::set<std::int64_t> samples{0, last / 3, last * 2 / 3, last};
  const auto poison = [&](const Matrix& output) {
    const std::vector<double> nans(output.rows() * output.columns(), std::nan(""));
    upload_as_doubles(stream_, output, nans);
  };
  for (const std::int64_t i : samples) {
    if (task_.solves()) poison(set.batches.back().at(i));
    if (!task_.factors()) continue;
    poison(set.batches[1].at(i));
    stream_.upload<std::int32_t>(set.status->slice_columns(i, 1), std::array{-1});
  }
  stream_.launch(launch);

  double worst = 0;
  for (const std::int64_t i : samples) {
    if (set.status && stream_.download<std::int32_t>(set.status->slice_columns(i, 1))[0] != 0)
      return std::numeric_limits<double>::infinity();
    std::vector<std::vector<double>> host(task_.factors() ? 0 : 1);
    for (const MatrixBatch& batch : set.batches)
      host.push_back(download_as_doubles(stream_, batch.at(i)));
    host.resize(4);
    worst = std::max(worst, cholesky::worst_error(task_, {host[0], host[1], host[2], host[3]}));
  }
  return worst;
}

}  // namespace kiln
