// The product's declaration, and its public plan.
#include "plans/operation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/crc.hpp>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/matmul/factored.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/problem.hpp"
#include "ops/matmul/scratch.hpp"
#include "ops/portable.hpp"

namespace kiln {
namespace {

/// Version 1 of the tuning records fixes this as CRC-64/XZ. Of alpha it has only whether it is 0,
/// so that a new time step needs no new tuning.
std::string operator_key(const Matmul& matmul) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc;
  for (const Operator& a : matmul.a) {
    const std::array<std::int64_t, 3> shape{a.rows(), a.columns(), std::ssize(a.entries())};
    crc.process_bytes(shape.data(), sizeof shape);
    if (matmul.alpha != 0 || matmul.scalars != Matmul::Scalars::none)
      crc.process_bytes(a.entries().data(), a.entries().size_bytes());
  }
  return fmt::format("{:016x}", crc.checksum());
}

class MatmulOperation final : public matmul::ProductOperation {
 public:
  explicit MatmulOperation(const Matmul& matmul)
      : ProductOperation(matmul),
        given_(&matmul),
        product_(make_product(matmul)),
        columns_(matmul.columns) {}

  Problem problem(const Setting& /*setting*/) const override { return to_problem(product_); }

  Parameters features(const Setting& setting) const override {
    Parameters all = matmul::features(product_);
    all["n"] = setting.has_device ? columns(setting) : any_value;
    all["alignment"] = setting.alignment;
    return all;
  }

  Variant last_resort() const override { return {"looped"}; }

  TuningKey key(const Setting& setting) const override {
    const double beta = product_.scalars > 1 ? product_.beta : given_->beta;
    const auto tuned = static_cast<std::uint64_t>(tuning_columns(setting));
    TuningKey key{{"operator", operator_key(*given_)},
                  {"dtype", std::string(name_of(dtype()))},
                  {"beta", beta == 0 || beta == 1 ? fmt::format("{}", std::abs(beta)) : "other"},
                  {"alignment", std::to_string(setting.alignment)},
                  {"columns", std::to_string(std::bit_ceil(tuned))}};
    if (const auto [b, c, batch_axes] = layout(); layout() != ProductLayout())
      key["layout"] = fmt::format("{} {} {}", name_of(b), name_of(c), batch_axes);
    return key;
  }

  Scratch scratch(const Device& device, const Setting& setting,
                  std::optional<std::uint64_t> room) const override {
    const std::int64_t count =
        room ? std::min(tuning_columns(setting), columns_for(product_, *room)) : columns(setting);
    return make_scratch(device, product_, count, setting.alignment);
  }

 private:
  std::int64_t columns(const Setting& setting) const {
    return columns_ > 0 ? columns_ : columns_for(product_, setting.standard_bytes);
  }

  std::int64_t tuning_columns(const Setting& setting) const {
    constexpr std::int64_t widest_vector = 16;
    return std::min(round_up(columns(setting), widest_vector),
                    columns_for(product_, setting.standard_bytes));
  }

  /// Only for `key`, which is called while planning: it is too large to copy.
  const Matmul* given_;
  matmul::Product product_;
  std::int64_t columns_;
};

std::unique_ptr<Operation> operation_of(const Matmul& matmul) {
  if (!matmul.krons.empty()) return matmul::factored_operation(matmul);
  return std::make_unique<MatmulOperation>(matmul);
}

}  // namespace

Families matmul::families() {
  Families all;
  all.emplace("stream-c", stream_c());
  all.emplace("stream-b", stream_b());
  all.emplace("split-rows", split_rows(Route::registers));
  all.emplace("split-rows-async", split_rows(Route::async));
  all.emplace("split-k", split_k());
  all.emplace("looped", looped(Route::registers));
  all.emplace("looped-async", looped(Route::async));
  all.emplace("slab-unrolled", slab_unrolled());
  all.emplace("slab-gather", slab_gather());
  all.emplace("panel-async", panel_async());
  all.emplace("panel-direct", panel_direct());
  return all;
}

MatmulPlan Device::plan(const Matmul& matmul, const PlanOptions& options) const {
  return MatmulPlan(make_plan(*this, operation_of(matmul), options));
}

std::vector<GeneratedKernel> generate(const Matmul& matmul, const GenerateOptions& options) {
  return generate_kernels(*operation_of(matmul), options);
}

Launch MatmulPlan::bind(std::span<const Matrix> b, const Matrix& c, Scalars scalars) const {
  return bind_views(joined(b, c), scalars);
}

Launch MatmulPlan::bind(std::span<const View> b, const View& c, Scalars scalars) const {
  return bind_views(joined(b, c), scalars);
}

}  // namespace kiln
