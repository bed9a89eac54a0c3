// What TMA copies of any kind need (sm_90 on).
#pragma once

#include <memory>
#include <string>

#include "codegen/builder.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln::ptx {

/// The state space that a copy into the block's own shared memory names.
std::string bulk_destination(const Target& target);

/// Arrives at a barrier, which then also waits for copies of so many bytes.
void expect_bytes(codegen::Builder& k, const codegen::Value& barrier, const codegen::Value& bytes);

/// The operand of a copy's `L2::cache_hint`.
codegen::Value eviction_policy(codegen::Builder& k, codegen::Cache hint);

/// `generator`, but refusing a target with no TMA.
std::unique_ptr<Generator> needing_tma(std::unique_ptr<Generator> generator);

}  // namespace kiln::ptx
