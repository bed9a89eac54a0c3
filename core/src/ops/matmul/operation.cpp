// The product's declaration, and its public plan.
#include "plans/operation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/crc.hpp>

#include "fail.hpp"
#include "numeric.hpp"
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
    if (matmul.alpha != 0) crc.process_bytes(a.entries().data(), a.entries().size_bytes());
  }
  return fmt::format("{:016x}", crc.checksum());
}

class MatmulOperation final : public Operation {
 public:
  explicit MatmulOperation(const Matmul& matmul)
      : given_(&matmul), product_(make_product(matmul)), columns_(matmul.columns) {}

  DType dtype() const override { return product_.dtype; }

  Signature signature() const override {
    const int terms = product_.terms();
    Signature all{.usage = terms == 1
                               ? "the product takes B and then C"
                               : fmt::format("the product takes {} B matrices and then C", terms),
                  .operands = {},
                  .sizes = {n()}};
    for (int term = 0; term < terms; ++term) {
      all.operands.push_back({terms == 1 ? "B" : fmt::format("B{}", term + 1),
                              dtype(),
                              {free_size(0), product_.term_columns[term]},
                              Operand::Form::matrix});
    }
    all.operands.push_back({.name = "C",
                            .dtype = dtype(),
                            .shape = {free_size(0), product_.rows()},
                            .form = Operand::Form::matrix,
                            .is_written = true});
    return all;
  }

  FreeSize n() const {
    return {.name = "n", .operand = product_.term_columns.size(), .max = Matmul::max_columns};
  }

  Problem problem(const Setting& /*setting*/) const override { return to_problem(product_); }

  Parameters features(const Setting& setting) const override {
    Parameters all = matmul::features(product_);
    all["n"] = setting.has_device ? columns(setting) : any_value;
    all["alignment"] = setting.alignment;
    return all;
  }

  Variant last_resort() const override { return {"looped"}; }

  TuningKey key(const Setting& setting) const override {
    const double beta = given_->beta;
    const auto tuned = static_cast<std::uint64_t>(tuning_columns(setting));
    return {{"operator", operator_key(*given_)},
            {"dtype", std::string(name_of(dtype()))},
            {"beta", beta == 0 || beta == 1 ? fmt::format("{}", std::abs(beta)) : "other"},
            {"alignment", std::to_string(setting.alignment)},
            {"columns", std::to_string(std::bit_ceil(tuned))}};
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
  all.emplace("panel-async", panel_async());
  return all;
}

MatmulPlan Device::plan(const Matmul& matmul, const PlanOptions& options) const {
  auto operation = std::make_unique<MatmulOperation>(matmul);
  operation->n().check(matmul.columns);
  return MatmulPlan(make_plan(*this, std::move(operation), options));
}

std::vector<GeneratedKernel> generate(const Matmul& matmul, const GenerateOptions& options) {
  return generate_kernels(MatmulOperation(matmul), options);
}

Launch MatmulPlan::bind(std::span<const Matrix> b, const Matrix& c) const {
  return bind_views(joined(b, c));
}

Launch MatmulPlan::bind(std::span<const View> b, const View& c) const {
  return bind_views(joined(b, c));
}

}  // namespace kiln
