// A product with Kronecker products is an element function of each B and the old C. It takes a
// product's operands, and leaves the rest to that function's operation.
#include "ops/matmul/factored.hpp"

#include <algorithm>

#include "ops/element/operation.hpp"
#include "ops/matmul/product.hpp"
#include "tuning/program.hpp"

namespace kiln::matmul {
namespace {

bool may_read_c(const Matmul& matmul) {
  return matmul.scalars == Matmul::Scalars::alpha_and_beta || matmul.beta != 0;
}

element::Function trace_product(const Matmul& matmul) {
  using element::Field;
  element::Tracer tracer("matmul");
  std::optional<Field> sum;
  for (int term = 0; const Kron& a : matmul.krons) {
    const Field product = a * tracer.array("b" + std::to_string(term++), {a.columns()});
    sum = sum ? *sum + product : product;
  }
  // A factor of 0 keeps out the NaNs of what it scales.
  const auto scaled = [&](const Field& x, const char* name, double value, Matmul::Scalars from) {
    if (matmul.scalars >= from) {
      const Field factor = tracer.scalar(name);
      return where(factor == 0.0, 0.0, factor * x);
    }
    if (finite_in(matmul.dtype, value, name) == 0) return tracer.constant(0.0);
    return value == 1 ? x : value * x;
  };
  const std::int64_t rows = matmul.krons[0].rows();
  Field c = scaled(sum.value(), "alpha", matmul.alpha, Matmul::Scalars::alpha);
  if (may_read_c(matmul))
    c +=
        scaled(tracer.array("old_c", {rows}), "beta", matmul.beta, Matmul::Scalars::alpha_and_beta);
  tracer.result("c", {rows}, {c});
  return tracer.finish();
}

PerElement work_of(const Matmul& matmul) {
  const auto terms = static_cast<std::int32_t>(matmul.krons.size());
  PerElement work{trace_product(matmul), matmul.dtype,
                  std::vector(terms, layout_of(matmul.layout.b)), matmul.columns};
  work.layouts.resize(terms + (may_read_c(matmul) ? 2 : 1), layout_of(matmul.layout.c));
  if (may_read_c(matmul)) work.in_place = {{terms, terms + 1}};
  return work;
}

/// All the memory that a view of scratch data spans.
Matrix span_of(const View& view) {
  const std::int64_t values =
      (view.shape()[0] - 1) * view.strides()[0] + (view.shape()[1] - 1) * view.strides()[1] + 1;
  const std::size_t width = size_of(view.dtype());
  return {view.buffer().slice(view.origin() * width, values * width), view.dtype(), 1, values,
          values};
}

class FactoredOperation final : public ProductOperation {
 public:
  explicit FactoredOperation(const Matmul& matmul)
      : ProductOperation(matmul),
        reads_c_(may_read_c(matmul)),
        element_(element::make_operation(work_of(matmul))) {}

  Problem problem(const Setting& setting) const override { return element_->problem(setting); }
  Parameters features(const Setting& setting) const override { return element_->features(setting); }
  Variant last_resort() const override { return element_->last_resort(); }
  TuningKey key(const Setting& setting) const override { return element_->key(setting); }
  std::string notes(const Setting& setting) const override { return element_->notes(setting); }

  /// The tuner runs the kernels as they are. A measurement binds the plan, which has only one C.
  Scratch scratch(const Device& device, const Setting& setting,
                  std::optional<std::uint64_t> room) const override {
    Scratch scratch = element_->scratch(device, setting, room);
    if (room || !reads_c_) return scratch;
    for (std::vector<View>& set : scratch.sets) {
      scratch.stream.copy(span_of(set.back()), span_of(set.end()[-2]));
      set.erase(set.end() - 2);
    }
    for (Scratch::Probe& probe : scratch.probes) probe.windows.front().before.clear();
    return scratch;
  }

  /// An element kernel has one axis of elements, so it runs once for each place along the others.
  void bind(const Program& program, std::span<const View> views, detail::LaunchState& launch,
            std::span<const double> scalars) const override {
    const Axes& shape = views.back().shape();
    const std::span lengths(shape.data(), shape.size() - 1);
    const bool is_fixed = layout().b == Kind::interleaved || layout().c == Kind::interleaved;
    const std::size_t along = is_fixed ? 0 : std::ranges::max_element(lengths) - lengths.begin();
    std::int64_t runs = 1;
    for (std::size_t axis = 0; axis < lengths.size(); ++axis)
      runs *= axis == along ? 1 : lengths[axis];

    for (std::int64_t run = 0; run < runs; ++run) {
      std::vector<View> arrays;
      for (const View& view : views) {
        std::int64_t origin = view.origin();
        for (std::size_t axis = 0, rest = run; axis < lengths.size(); ++axis) {
          if (axis == along) continue;
          origin += static_cast<std::int64_t>(rest % lengths[axis]) * view.strides()[axis];
          rest /= lengths[axis];
        }
        arrays.emplace_back(view.buffer(), view.dtype(), Axes{lengths[along], view.shape().back()},
                            Axes{view.strides()[along], view.strides().back()}, origin);
      }
      if (reads_c_) arrays.push_back(arrays.back());
      program.bind(arrays, launch, scalars);
    }
  }

 private:
  bool reads_c_;
  std::unique_ptr<const Operation> element_;
};

}  // namespace

std::unique_ptr<Operation> factored_operation(const Matmul& matmul) {
  return std::make_unique<FactoredOperation>(matmul);
}

}  // namespace kiln::matmul
