#include "ptx/bulk_copy.hpp"

#include "fail.hpp"
#include "nvidia/architecture.hpp"

namespace kiln::ptx {
namespace {

class NeedingTma final : public Generator {
 public:
  explicit NeedingTma(std::unique_ptr<Generator> generator) : generator_(std::move(generator)) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    if (nvidia::parse_sm(target.architecture) < 90)
      refuse("it needs sm_90 or later, not {}", target.architecture);
    return generator_->generate(problem, target, parameters);
  }

  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const override {
    return generator_->bind(target, layout, operands);
  }

 private:
  std::unique_ptr<Generator> generator_;
};

}  // namespace

// Before PTX 8.6 only the cluster's space can be named. On sm_120, ptxas makes a call into the
// driver of such a copy.
std::string bulk_destination(const Target& target) {
  return target.ptx_version >= "8.6" ? "shared::cta" : "shared::cluster";
}

void expect_bytes(codegen::Builder& k, const codegen::Value& barrier, const codegen::Value& bytes) {
  k.native("mbarrier.arrive.expect_tx.shared.b64 _, [{0}], {1}", {}, {barrier, bytes});
}

codegen::Value eviction_policy(codegen::Builder& k, codegen::Cache hint) {
  const std::string priority = hint == codegen::Cache::streaming ? "evict_first" : "evict_normal";
  return k.native("createpolicy.fractional.L2::" + priority + ".b64 {0}, 1.0",
                  {{codegen::Scalar::u64}}, {})[0];
}

std::unique_ptr<Generator> needing_tma(std::unique_ptr<Generator> generator) {
  return std::make_unique<NeedingTma>(std::move(generator));
}

}  // namespace kiln::ptx
