#include "ops/cholesky/scratch.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "ops/cholesky/residual.hpp"
#include "ops/cholesky/views.hpp"
#include "tuning/timer.hpp"

namespace kiln::cholesky {
namespace {

/// Prime, so that a matrix that is read from the wrong place holds other values.
constexpr std::int64_t distinct_matrices = 7;

/// Lower triangles that are well conditioned both as A and as L: the rest of such a symmetric
/// matrix has a norm near `1.15 * sqrt(order)`.
std::vector<double> random_triangles(const Task& task) {
  const int n = task.order;
  std::vector<double> values(distinct_matrices * n * n);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const bool on_diagonal = i / n % n == i % n;
    values[i] = random_value(task.dtype, i) + (on_diagonal ? 2 + 2 * std::sqrt(n) : 0);
  }
  return values;
}

/// Looks at matrix `i` of each batch, and at its status if there is one.
Scratch::Probe probe_of(const Task& task, std::span<const MatrixBatch> batches,
                        const std::optional<Matrix>& status, std::int64_t i) {
  std::vector<Scratch::Window> windows;
  for (const MatrixBatch& batch : batches) windows.push_back({batch.at(i)});
  const auto poison = [](Scratch::Window& output) {
    output.before.assign(output.place.rows() * output.place.columns(), std::nan(""));
  };
  if (task.solves()) poison(windows.back());
  if (status) {
    if (task.factors()) poison(windows[1]);
    windows.push_back({status->slice_columns(i, 1), {-1}});
  }
  return {std::move(windows), [task](auto found) {
            if (!task.factors()) return worst_error(task, {{}, found[0], found[1], found[2]});
            if (found.back()[0] != 0) return std::numeric_limits<double>::infinity();
            if (!task.solves()) return worst_error(task, {found[0], found[1], {}, {}});
            return worst_error(task, {found[0], found[1], found[2], found[3]});
          }};
}

}  // namespace

std::int64_t scratch_bytes_per_matrix(const Task& task) {
  const std::int64_t columns = (task.factors() ? 2 : 1) * task.order + 2 * task.right_hand_sides;
  return task.order * columns * task.element_bytes();
}

Scratch make_scratch(const Device& device, const Task& task, std::int64_t count) {
  Scratch scratch{device.create_stream(), count,
                  static_cast<std::uint64_t>(count * task.bytes_per_matrix())};
  scratch.sets.resize(cold_sets(device, count * scratch_bytes_per_matrix(task)));

  std::vector<MatrixBatch> first_set;
  const auto add_batch = [&](std::int64_t columns, std::span<const double> pattern = {}) {
    const std::int64_t size = count * task.order * columns;
    const std::int64_t total = std::ssize(scratch.sets) * size;
    const Matrix all = pattern.empty()
                           ? device.allocate(task.dtype, 1, total)
                           : repeating(device, scratch.stream, task.dtype, total, pattern);
    for (std::int64_t set = 0; set < std::ssize(scratch.sets); ++set) {
      const MatrixBatch batch(all.slice_columns(set * size, size).buffer(), task.dtype, count,
                              task.order, columns, columns, task.order * columns);
      scratch.sets[set].emplace_back(batch);
      if (set == 0) first_set.push_back(batch);
    }
  };
  add_batch(task.order, random_triangles(task));
  if (task.factors()) add_batch(task.order);
  if (task.solves()) {
    add_batch(task.right_hand_sides, random_pattern());
    add_batch(task.right_hand_sides);
  }
  std::optional<Matrix> first_status;
  if (task.has_status()) {
    const Matrix statuses = device.allocate(DType::i32, std::ssize(scratch.sets), count);
    for (std::int64_t set = 0; set < statuses.rows(); ++set)
      scratch.sets[set].emplace_back(statuses.slice_rows(set, 1));
    first_status = statuses.slice_rows(0, 1);
  }
  if (task.ragged) {  // A plan is tuned for its largest order.
    const Matrix orders =
        repeating(device, scratch.stream, DType::i32, count, std::array{1.0 * task.order});
    for (std::vector<View>& set : scratch.sets) set.emplace_back(orders);
  }

  for (std::vector<View>& set : scratch.sets) set = arranged(set, task.step, task.batch_axes);
  for (const std::int64_t i : window_starts(count, 1))
    scratch.probes.push_back(probe_of(task, first_set, first_status, i));
  return scratch;
}

}  // namespace kiln::cholesky
