#include "ops/matmul/views.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "fail.hpp"
#include "half.hpp"
#include "ops/matmul/product.hpp"
#include "plans/runs.hpp"
#include "runtime/layout.hpp"

namespace kiln {
namespace matmul {
namespace {

constexpr int max_batch_axes = Axes::max_size - 2;

std::string operand_name(std::size_t operand, std::size_t operands) {
  if (operand + 1 == operands) return "C";
  return operands == 2 ? "B" : fmt::format("B{}", operand + 1);
}

void check_same_columns(std::span<const View> views) {
  const Axes& c = views.back().shape();
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Axes& shape = views[i].shape();
    if (views[i].kind() != View::Kind::strided) {
      reject("{} is {}, but a product takes strided views", operand_name(i, views.size()),
             name_of(views[i].kind()));
    }
    if (!std::equal(shape.begin(), shape.end() - 1, c.begin(), c.end() - 1)) {
      reject("{} has the shape {} and C has {}, but they may differ only in the last axis",
             operand_name(i, views.size()), text_of(shape), text_of(c));
    }
  }
}

/// The views as (n, batch axes..., rows), with at least so many batch axes. C's fastest is first.
std::vector<View> by_columns(std::span<const View> views, std::size_t batch_axes = 0) {
  check_same_columns(views);
  std::vector<std::size_t> axes(views.back().shape().size() - 1);
  std::iota(axes.begin(), axes.end(), 0);
  const std::vector<AxisRun> runs = runs_of(views, views.back(), axes);
  places_in(runs, Matmul::max_columns, "n, which counts all axes but the last,");

  std::vector<View> arranged;
  arranged.reserve(views.size());
  for (const View& view : views)
    arranged.push_back(
        Rearranged(view).add_runs(runs, batch_axes + 1).add_axis(axes.size()).view());
  return arranged;
}

/// These take views by columns.
int batch_axes_of(const View& view) { return static_cast<int>(view.shape().size()) - 2; }

/// Whether no other axis steps backwards, or by less than a run of columns.
bool has_runs_apart(const View& view) {
  for (std::size_t axis = 1; axis < view.shape().size(); ++axis) {
    if (view.shape()[axis] > 1 && view.strides()[axis] < view.shape()[0]) return false;
  }
  return true;
}

bool lies_as(const View& view, Kind kind) {
  // Shorter runs of columns would leave most of a vector or a tile to the fallback.
  constexpr std::int64_t least_run = 16;
  const std::int64_t n = view.shape()[0];
  const std::int64_t rows = view.shape().back();
  const std::int64_t step = view.strides()[0];
  const std::int64_t ld = view.strides().back();
  const bool is_batch = batch_axes_of(view) > 0;
  switch (kind) {
    case Kind::interleaved:
      return n == 0 || (step == 1 && (!is_batch || n >= least_run) && has_runs_apart(view));
    case Kind::packed:
      return !is_batch && step == rows && lies_as(view, Kind::padded);
    case Kind::padded:
      return rows == 1 || ld == 1;
    default:
      return true;
  }
}

Kind kind_of(std::span<const View> views) {
  for (const Kind kind : {Kind::interleaved, Kind::packed, Kind::padded}) {
    if (std::ranges::all_of(views, [&](const View& view) { return lies_as(view, kind); }))
      return kind;
  }
  return Kind::strided;
}

void check_layout(const ProductLayout& layout) {
  if (std::max(layout.b, layout.c) > Kind::strided) reject("the product has an unknown layout");
  if (layout.batch_axes < 0 || layout.batch_axes > max_batch_axes)
    reject("a product has from 0 to {} batch axes, not {}", max_batch_axes, layout.batch_axes);
  if (layout.batch_axes > 0 && (layout.b == Kind::packed || layout.c == Kind::packed))
    reject("a packed operand has no batch axes, since they merge: plan for a padded one");
}

/// Of each B, and then of C.
template <class Term>
std::vector<std::int64_t> operand_rows(const std::vector<Term>& terms) {
  if (terms.empty() || terms.size() > Matmul::max_terms)
    reject("a product has from 1 to {} operators, not {}", Matmul::max_terms, terms.size());
  std::vector<std::int64_t> rows;
  for (const Term& a : terms) {
    if (a.rows() != terms[0].rows()) {
      reject("the operators of a sum must have equally many rows, but have {} and {}",
             terms[0].rows(), a.rows());
    }
    rows.push_back(a.columns());
  }
  rows.push_back(terms[0].rows());
  return rows;
}

Operand product_operand(std::string name, DType dtype, std::int64_t rows, Kind kind,
                        int batch_axes) {
  std::vector<std::int64_t> shape;
  for (int axis = 0; axis <= batch_axes; ++axis) shape.push_back(free_size(axis));
  shape.push_back(rows);
  Operand operand{.name = std::move(name),
                  .dtype = dtype,
                  .shape = shape,
                  .is_aligned = has_wide_accesses(kind)};
  if (kind == Kind::interleaved && batch_axes == 0) operand.form = Operand::Form::matrix;
  operand.fixed_strides.resize(shape.size());
  if (kind == Kind::interleaved) operand.fixed_strides.front() = 1;
  if (kind == Kind::packed) operand.fixed_strides.front() = rows;
  if (is_transposed(kind)) operand.fixed_strides.back() = 1;
  return operand;
}

}  // namespace

double finite_in(DType dtype, double value, std::string_view what) {
  if (!std::isfinite(rounded_to(dtype, value))) {
    reject("{} is {}, but must be finite in {}", what, value, name_of(dtype));
  }
  return rounded_to(dtype, value);
}

ProductOperation::ProductOperation(const Matmul& matmul)
    : dtype_(matmul.dtype),
      layout_(matmul.layout),
      scalars_(static_cast<std::size_t>(matmul.scalars)),
      rows_(matmul.krons.empty() ? operand_rows(matmul.a) : operand_rows(matmul.krons)) {
  if (!matmul.a.empty() && !matmul.krons.empty()) {
    reject(
        "a sum has plain operators or Kronecker products, but not both: make two products, the "
        "second with a beta of 1");
  }
  if (dtype_ != DType::f64 && dtype_ != DType::f32)
    reject("a product is in f64 or f32, not {}", name_of(dtype_));
  if (scalars_ > 2) reject("a product takes at most 2 scalars, not {}", scalars_);
  check_layout(layout_);
  FreeSize{.name = "n", .operand = 0, .max = Matmul::max_columns}.check(matmul.columns);
}

Signature ProductOperation::signature() const {
  const std::size_t terms = rows_.size() - 1;
  Signature all{.usage = terms == 1
                             ? "the product takes B and then C"
                             : fmt::format("the product takes {} B matrices and then C", terms),
                .operands = {},
                .sizes = {{.name = "n", .operand = terms, .max = Matmul::max_columns}},
                .scalars = scalars_};
  if (scalars_ > 0)
    all.scalar_usage = scalars_ == 1 ? "the plan takes alpha" : "the plan takes alpha and beta";
  for (int axis = 1; axis <= layout_.batch_axes; ++axis)
    all.sizes.push_back({"a batch axis", terms, static_cast<std::size_t>(axis)});
  for (std::size_t i = 0; i <= terms; ++i) {
    all.operands.push_back(product_operand(operand_name(i, terms + 1), dtype_, rows_[i],
                                           i < terms ? layout_.b : layout_.c, layout_.batch_axes));
  }
  all.operands.back().is_written = true;
  return all;
}

std::optional<std::vector<View>> ProductOperation::arrange(std::span<const View> views) const {
  const auto has_two_axes = [](const View& view) { return view.shape().size() == 2; };
  if (views.size() != rows_.size() ||
      (layout_.batch_axes == 0 && std::ranges::all_of(views, has_two_axes)))
    return std::nullopt;
  std::vector<View> arranged = by_columns(views, layout_.batch_axes);
  if (const int needed = batch_axes_of(arranged.back()); needed > layout_.batch_axes) {
    reject(
        "the operands have {} batch {} that their strides do not merge, but the plan was made for "
        "{}",
        needed, needed == 1 ? "axis" : "axes", layout_.batch_axes);
  }
  return arranged;
}

void ProductOperation::check(std::span<const View> operands,
                             std::span<const double> scalars) const {
  for (std::size_t i = 0; layout_.b == Kind::interleaved && i + 1 < operands.size(); ++i) {
    if (operands[i].shape()[0] == 0 || has_runs_apart(operands[i])) continue;
    reject(
        "{} has the strides {}, but the plan was made for matrices whose rows lie in order and "
        "apart",
        operand_name(i, operands.size()), text_of(operands[i].strides()));
  }
  for (std::size_t i = 0; i < scalars.size(); ++i)
    finite_in(dtype_, scalars[i], i == 0 ? "alpha" : "beta");
}

}  // namespace matmul

std::size_t Matmul::expect(std::span<const View> b, const View& c) {
  const std::vector<View> views = matmul::by_columns(joined(b, c));
  const Axes& shape = views.back().shape();
  columns = std::reduce(shape.begin(), shape.end() - 1, std::int64_t{1}, std::multiplies());
  layout = {matmul::kind_of(std::span(views).first(b.size())),
            matmul::kind_of(std::span(views).last(1)), matmul::batch_axes_of(views.back())};

  const std::size_t width = size_of(c.dtype());
  if (!matmul::has_wide_accesses(layout.b) && !matmul::has_wide_accesses(layout.c)) return width;

  std::uint64_t alignment = PlanOptions().alignment;
  for (const View& view : views) {
    const matmul::Kind kind = &view == &views.back() ? layout.c : layout.b;
    if (!matmul::has_wide_accesses(kind)) continue;
    alignment = std::gcd(alignment, address_of(view.buffer()) + view.origin() * width);
    for (std::size_t axis = 1; kind != matmul::Kind::packed && axis < view.shape().size(); ++axis) {
      if (view.shape()[axis] > 1) alignment = std::gcd(alignment, view.strides()[axis] * width);
    }
  }
  return alignment;
}

}  // namespace kiln
