// The reduction's declaration, and its public plan.
#include "plans/operation.hpp"

#include <algorithm>
#include <cmath>

#include "fail.hpp"
#include "half.hpp"
#include "ops/portable.hpp"
#include "ops/reduce/families.hpp"
#include "ops/reduce/problem.hpp"
#include "ops/reduce/resizing.hpp"
#include "ops/reduce/scratch.hpp"
#include "ops/reduce/views.hpp"
#include "tuning/program.hpp"

namespace kiln {
namespace {

void check_tolerances(DType dtype, double given_atol, double given_rtol) {
  const double atol = rounded_to(dtype, given_atol);
  const double rtol = rounded_to(dtype, given_rtol);
  if (!std::isfinite(atol) || !std::isfinite(rtol) || std::min(given_atol, given_rtol) < 0 ||
      std::max(atol, rtol) == 0) {
    reject(
        "atol is {} and rtol {}, but in {} both must be finite and not negative, and one positive",
        given_atol, given_rtol, name_of(dtype));
  }
}

/// Turns a signature of matrices into one of (kept axes..., reduced axes...).
void give_axes(Signature& signature, const ReduceLayout& layout) {
  std::vector<std::int64_t> inputs;
  std::vector<std::int64_t> result;
  signature.sizes.clear();
  for (int axis = 0; axis < layout.kept_axes + layout.reduced_axes; ++axis) {
    const bool is_kept = axis < layout.kept_axes;
    signature.sizes.push_back(
        {is_kept ? "a kept axis" : "a reduced axis", 0, static_cast<std::size_t>(axis)});
    inputs.push_back(free_size(axis));
    result.push_back(is_kept ? free_size(axis) : 1);
  }
  for (Operand& operand : signature.operands) {
    operand.form = Operand::Form::view;
    operand.shape = operand.is_written ? result : inputs;
  }
}

class ReduceOperation final : public Operation {
 public:
  explicit ReduceOperation(const Reduce& reduce) : reduce_(reduce) { check_description(reduce); }

  DType dtype() const override { return reduce_.dtype; }

  Signature signature() const override {
    const std::string_view taker = reduce_.term ? "the term" : name_of(reduce_.op);
    const int inputs = input_count(reduce_);
    const int scalars = scalar_count(reduce_);
    Signature all{
        .usage =
            fmt::format("{} takes {} input{} and a result", taker, inputs, inputs == 1 ? "" : "s"),
        .operands = {},
        .sizes = {{"the number of columns", 0, 0}, {"the number of rows", 0, 1}},
        .scalars = static_cast<std::size_t>(scalars),
        .scalar_usage =
            reduce_.op == Reduction::error_norm
                ? fmt::format("{} takes the 2 tolerances atol and rtol", taker)
                : fmt::format("{} takes {} scalar{}", taker, scalars, scalars == 1 ? "" : "s")};
    for (int i = 0; i < inputs; ++i) {
      all.operands.push_back({inputs == 1 ? "the input" : fmt::format("input {}", i + 1),
                              dtype(),
                              {free_size(0), free_size(1)},
                              Operand::Form::matrix});
    }
    all.operands.push_back({.name = "the result",
                            .dtype = reduce_.result_dtype(),
                            .shape = {reduce_.all ? 1 : free_size(1)},
                            .form = Operand::Form::vector,
                            .is_written = true,
                            .is_aligned = false});
    if (reduce_.layout && reduce_.layout->is_strided) give_axes(all, *reduce_.layout);
    return all;
  }

  std::optional<std::vector<View>> arrange(std::span<const View> views) const override {
    if (!reduce_.layout || std::ssize(views) != input_count(reduce_) + 1) return std::nullopt;
    return reduce::arranged(views, *reduce_.layout, reduce_.all);
  }

  void check(std::span<const View> operands, std::span<const double> scalars) const override {
    const auto is_empty = [](const View& view) { return std::ranges::min(view.shape()) == 0; };
    const bool needs_elements = reduce_.op == Reduction::min || reduce_.op == Reduction::max;
    if (needs_elements && is_empty(operands.front()) && !is_empty(operands.back())) {
      const Axes& shape = operands.front().shape();
      reject("the input is {}, and the {} of no elements is undefined: give it at least one",
             reduce_.layout ? "empty" : fmt::format("{} x {}", shape[1], shape[0]),
             name_of(reduce_.op));
    }
    if (reduce_.op == Reduction::error_norm)
      check_tolerances(reduce_.result_dtype(), scalars[0], scalars[1]);
  }

  std::unique_ptr<const Operation> resized(const Program& program, std::span<const View> operands,
                                           const Setting& setting) const override {
    const auto has_no_padding = [](const View& x) {
      const Array array = array_of(x);
      return array.ld == array.columns;
    };
    Reduce other = expected(setting);
    const std::optional<reduce::Sizes> sizes =
        reduce::resized(other, program.layout().contains("joins_rows"), operands.front().shape(),
                        std::ranges::all_of(operands.first(operands.size() - 1), has_no_padding));
    if (!sizes) return nullptr;
    other.rows = sizes->rows;
    other.columns = sizes->columns;
    return std::make_unique<ReduceOperation>(other);
  }

  Problem problem(const Setting& setting) const override { return problem_of(expected(setting)); }

  Parameters features(const Setting& setting) const override {
    Parameters all = kiln::features(expected(setting), alignment(setting));
    if (setting.has_device) return all;
    if (reduce_.rows == 0) all["rows"] = all["bytes"] = any_value;
    if (reduce_.columns == 0) all["columns"] = all["row_bytes"] = all["bytes"] = any_value;
    return all;
  }

  Variant last_resort() const override {
    return is_strided(reduce_) ? Variant{"reduce-strided"}
                               : Variant{"reduce-rows", {{"aligned", 0}}};
  }

  TuningKey key(const Setting& setting) const override {
    return tuning_key(tuned(setting), alignment(setting));
  }

  Scratch scratch(const Device& device, const Setting& setting,
                  std::optional<std::uint64_t> room) const override {
    return reduce::make_scratch(device, room ? cut_to(tuned(setting), *room) : expected(setting),
                                alignment(setting));
  }

 private:
  static std::int64_t alignment(const Setting& setting) {
    return std::min(setting.alignment, reduce::widest_load);
  }
  Reduce expected(const Setting& setting) const {
    return with_shape(reduce_, setting.standard_bytes);
  }
  Reduce tuned(const Setting& setting) const {
    return cut_to(expected(setting), setting.standard_bytes);
  }

  Reduce reduce_;
};

}  // namespace

Families reduce::families() {
  Families all;
  all.emplace("reduce-rows", by_rows());
  all.emplace("reduce-split", by_parts());
  all.emplace("reduce-strided", by_strides());
  return all;
}

ReducePlan Device::plan(const Reduce& reduce, const PlanOptions& options) const {
  return ReducePlan(make_plan(*this, std::make_unique<ReduceOperation>(reduce), options));
}

std::vector<GeneratedKernel> generate(const Reduce& reduce, const GenerateOptions& options) {
  return generate_kernels(ReduceOperation(reduce), options);
}

Launch ReducePlan::bind(std::span<const Matrix> inputs, const Matrix& result,
                        std::span<const double> scalars) const {
  return bind_views(joined(inputs, result), scalars);
}

Launch ReducePlan::bind(std::span<const View> inputs, const View& result,
                        std::span<const double> scalars) const {
  return bind_views(joined(inputs, result), scalars);
}

}  // namespace kiln
