// What TMA copies of any kind need (sm_90 on).
#pragma once

#include <string>

#include "codegen/builder.hpp"

namespace kiln::ptx {

/// Shows the copy engine the barriers that this thread has initialised.
inline void publish_to_copy_engine(codegen::Builder& k) {
  k.native("fence.proxy.async.shared::cta", {}, {});
}

/// Arrives at a barrier, which then also waits for copies of so many bytes.
inline void expect_bytes(codegen::Builder& k, const codegen::Value& barrier,
                         const codegen::Value& bytes) {
  k.native("mbarrier.arrive.expect_tx.shared.b64 _, [{0}], {1}", {}, {barrier, bytes});
}

/// The operand of a copy's `L2::cache_hint`.
inline codegen::Value eviction_policy(codegen::Builder& k, codegen::Cache hint) {
  const std::string priority = hint == codegen::Cache::streaming ? "evict_first" : "evict_normal";
  return k.native("createpolicy.fractional.L2::" + priority + ".b64 {0}, 1.0",
                  {{codegen::Scalar::u64}}, {})[0];
}

}  // namespace kiln::ptx
