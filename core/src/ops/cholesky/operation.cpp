// The Cholesky step's declaration, and its public plan.
#include "plans/operation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "fail.hpp"
#include "ops/cholesky/families.hpp"
#include "ops/cholesky/scratch.hpp"
#include "ops/cholesky/views.hpp"
#include "ops/portable.hpp"

namespace kiln {
namespace {

constexpr std::array step_names{"factor", "solve", "factor-solve", "solve-lower", "solve-upper"};

constexpr int max_cholesky_axes = Axes::max_size - 2;

FreeSize batch_size() { return {.name = "the batch", .operand = 0, .max = Cholesky::max_batch}; }

double checked_min_pivot(const Cholesky& cholesky) {
  if (!cholesky.min_pivot) return 0;
  const double given = *cholesky.min_pivot;
  const bool single = cholesky.dtype == DType::f32;
  if (given < 0 || !(single ? std::isnormal(static_cast<float>(given)) : std::isnormal(given))) {
    reject("the least pivot is {}, but must be a positive, normal {} number", given,
           name_of(cholesky.dtype));
  }
  return single ? static_cast<float>(given) : given;
}

cholesky::Task make_task(const Cholesky& cholesky) {
  if (cholesky.order < 1 || cholesky.order > Cholesky::max_order) {
    reject("the order is {}, but must be from 1 to {}", cholesky.order, Cholesky::max_order);
  }
  if (cholesky.dtype != DType::f64 && cholesky.dtype != DType::f32) {
    reject("a Cholesky step is in f64 or f32, not {}", name_of(cholesky.dtype));
  }
  if (static_cast<std::size_t>(cholesky.step) >= step_names.size()) {
    reject("{} is not a Cholesky step", static_cast<int>(cholesky.step));
  }
  batch_size().check(cholesky.batch);
  if (cholesky.batch_axes < 0 || cholesky.batch_axes > max_cholesky_axes)
    reject("a step has from 0 to {} batch axes, not {}", max_cholesky_axes, cholesky.batch_axes);
  const double min_pivot = checked_min_pivot(cholesky);

  cholesky::Task task{.dtype = cholesky.dtype,
                      .step = cholesky.step,
                      .order = static_cast<std::int32_t>(cholesky.order),
                      .batch_axes = cholesky.batch_axes,
                      .ragged = cholesky.ragged};
  if (task.factors()) task.min_pivot = min_pivot;
  if (task.solves()) {
    const std::int64_t count = cholesky.right_hand_sides;
    if (count < 1 || count > Cholesky::max_right_hand_sides) {
      reject("there are {} right-hand sides, but there must be from 1 to {}", count,
             Cholesky::max_right_hand_sides);
    }
    task.right_hand_sides = static_cast<std::int32_t>(count);
  }
  return task;
}

/// Turns a signature of batches into one of views with so many batch axes.
void give_batch_axes(Signature& signature, int axes) {
  std::vector<std::int64_t> batch{free_size(0)};
  for (int axis = 1; axis < axes; ++axis) {
    signature.sizes.push_back({"a batch axis", 0, static_cast<std::size_t>(axis)});
    batch.push_back(free_size(axis));
  }
  for (Operand& operand : signature.operands) {
    std::vector shape = batch;
    if (operand.form == Operand::Form::batch) {
      shape.insert(shape.end(), {operand.shape[1], operand.shape[2]});
      operand.fixed_strides.resize(shape.size());
      operand.fixed_strides.back() = 1;
    }
    operand.form = Operand::Form::view;
    operand.shape = shape;
  }
}

class CholeskyOperation final : public Operation {
 public:
  explicit CholeskyOperation(const Cholesky& cholesky)
      : task_(make_task(cholesky)), batch_(cholesky.batch) {}

  DType dtype() const override { return task_.dtype; }

  Signature signature() const override {
    const std::string_view letters = cholesky::letters_of(task_.step);
    Signature all{.usage = fmt::format("the step '{}' takes the batches {}{}", name_of(task_.step),
                                       fmt::join(letters, ", "),
                                       task_.ragged ? ", and matrices for the status and the orders"
                                       : task_.factors() ? " and a matrix for the status"
                                                         : ""),
                  .operands = {},
                  .sizes = {batch_size()}};
    for (const char letter : letters) {
      const int columns = letter == 'A' || letter == 'L' ? task_.order : task_.right_hand_sides;
      Operand operand{
          {letter}, dtype(), {free_size(0), task_.order, columns}, Operand::Form::batch};
      operand.is_written = letter == 'X' || (letter == 'L' && task_.factors());
      if (operand.is_written) operand.may_be = {all.operands.size() - 1};
      all.operands.push_back(std::move(operand));
    }
    const auto add_codes = [&](std::string name, bool is_written) {
      all.operands.push_back(
          {std::move(name), DType::i32, {free_size(0), 1}, Operand::Form::matrix, is_written});
    };
    if (task_.has_status()) add_codes("the status", true);
    if (task_.ragged) add_codes("the orders", false);
    if (task_.batch_axes > 0) give_batch_axes(all, task_.batch_axes);
    return all;
  }

  std::optional<std::vector<View>> arrange(std::span<const View> views) const override {
    const std::size_t matrices = cholesky::letters_of(task_.step).size();
    if (views.size() != matrices + (task_.has_status() ? 1 : 0) + (task_.ragged ? 1 : 0))
      return std::nullopt;
    const auto have_axes = [](std::span<const View> some, std::size_t axes) {
      return std::ranges::all_of(some,
                                 [&](const View& view) { return view.shape().size() == axes; });
    };
    if (task_.batch_axes == 0 && have_axes(views.first(matrices), 3) &&
        have_axes(views.subspan(matrices), 2))
      return std::nullopt;
    return cholesky::arranged(views, task_.step, task_.batch_axes);
  }

  Problem problem(const Setting& /*setting*/) const override { return to_problem(task_); }

  Parameters features(const Setting& setting) const override {
    return cholesky::features(task_, setting.has_device ? batch(setting) : any_value);
  }

  Variant last_resort() const override { return {"cholesky-serial"}; }

  TuningKey key(const Setting& setting) const override {
    const auto bucket = [](std::uint64_t count) {
      return std::to_string(count == 0 ? 0 : std::bit_ceil(count));
    };
    TuningKey key{{"step", std::string(name_of(task_.step))},
                  {"order", std::to_string(task_.order)},
                  {"dtype", std::string(name_of(dtype()))},
                  {"right_hand_sides", bucket(task_.right_hand_sides)},
                  {"batch", bucket(tuning_batch(setting))}};
    if (task_.ragged) key.insert(key.end(), {"ragged", "1"});
    return key;
  }

  Scratch scratch(const Device& device, const Setting& setting,
                  std::optional<std::uint64_t> room) const override {
    return make_scratch(device, task_,
                        room ? std::min(tuning_batch(setting), batch_for(*room)) : batch(setting));
  }

 private:
  /// The largest power of two of matrices whose operands fit `bytes`, or 1.
  std::int64_t batch_for(std::uint64_t bytes) const {
    const std::uint64_t count = bytes / scratch_bytes_per_matrix(task_);
    return static_cast<std::int64_t>(std::bit_floor(std::max<std::uint64_t>(count, 1)));
  }
  /// Half of each square is never touched, so the standard bytes pass through this batch.
  std::int64_t standard_batch(const Setting& setting) const {
    return batch_for(2 * setting.standard_bytes);
  }
  std::int64_t batch(const Setting& setting) const {
    return batch_ > 0 ? batch_ : standard_batch(setting);
  }
  std::int64_t tuning_batch(const Setting& setting) const {
    return std::min(batch(setting), standard_batch(setting));
  }

  cholesky::Task task_;
  std::int64_t batch_;
};

}  // namespace

Families cholesky::families() {
  Families all;
  all.emplace("cholesky-tiled", tiled());
  all.emplace("cholesky-cores", cores());
  all.emplace("cholesky-serial", serial());
  return all;
}

std::string_view name_of(Cholesky::Step step) {
  return step_names.at(static_cast<std::size_t>(step));
}

CholeskyPlan Device::plan(const Cholesky& cholesky, const PlanOptions& options) const {
  return CholeskyPlan(make_plan(*this, std::make_unique<CholeskyOperation>(cholesky), options));
}

std::vector<GeneratedKernel> generate(const Cholesky& cholesky, const GenerateOptions& options) {
  return generate_kernels(CholeskyOperation(cholesky), options);
}

Launch CholeskyPlan::bind(const MatrixBatch& a, const MatrixBatch& l, const Matrix& status) const {
  return bind_views(std::array<View, 3>{a, l, status});
}

Launch CholeskyPlan::bind(const MatrixBatch& l, const MatrixBatch& b, const MatrixBatch& x) const {
  return bind_views(std::array<View, 3>{l, b, x});
}

Launch CholeskyPlan::bind(const MatrixBatch& a, const MatrixBatch& l, const MatrixBatch& b,
                          const MatrixBatch& x, const Matrix& status) const {
  return bind_views(std::array<View, 5>{a, l, b, x, status});
}

Launch CholeskyPlan::bind(const MatrixBatch& a, const MatrixBatch& l, const Matrix& status,
                          const Matrix& orders) const {
  return bind_views(std::array<View, 4>{a, l, status, orders});
}

Launch CholeskyPlan::bind(const MatrixBatch& l, const MatrixBatch& b, const MatrixBatch& x,
                          const Matrix& status, const Matrix& orders) const {
  return bind_views(std::array<View, 5>{l, b, x, status, orders});
}

Launch CholeskyPlan::bind(const MatrixBatch& a, const MatrixBatch& l, const MatrixBatch& b,
                          const MatrixBatch& x, const Matrix& status, const Matrix& orders) const {
  return bind_views(std::array<View, 6>{a, l, b, x, status, orders});
}

}  // namespace kiln
