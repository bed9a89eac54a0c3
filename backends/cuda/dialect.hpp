#pragma once

#include "kiln/sdk/target.hpp"

namespace kiln::cuda {

/// The part of CUDA C++ that HIP has too.
inline Dialect common_dialect(std::string extension) {
  return {.extension = std::move(extension),
          .entry = R"(extern "C" __global__ void __launch_bounds__({threads}) {name})",
          // An array of fixed size could not pass 48 KB.
          .shared_array =
              "extern __shared__ __attribute__((aligned(128))) char shared[]; "
              "{type}* {name} = ({type}*)(shared + {offset})",
          .restrict_qualifier = "__restrict__",
          .thread_index = "threadIdx.x",
          .block_index = "blockIdx.x",
          .block_count = "gridDim.x",
          .barrier = "__syncthreads()",
          .int64 = "long long",
          .streaming_load = "*{address}",
          .streaming_store = "*{address} = {value}",
          .dynamic_shared = true,
          .global_barrier = "__syncthreads()",
          .rsqrt = "rsqrt{f}({x})",
          .fast_divide = "__fdividef({a}, {b})",
          .atomic_add = "atomicAdd({address}, {value})",
          .device_fence = "__threadfence()",
          .real_atomic_add = "atomicAdd({address}, {value})"};
}

/// With the cache hints, the warps and the dependent launches of NVIDIA's GPUs.
inline Dialect nvidia_dialect(std::string extension) {
  Dialect dialect = common_dialect(std::move(extension));
  dialect.streaming_load = "__ldcs({address})";
  dialect.streaming_store = "__stcs({address}, {value})";
  dialect.read_only_load = "__ldg({address})";
  dialect.await_predecessor = R"(asm volatile("griddepcontrol.wait;" ::: "memory"))";
  dialect.admit_successor = R"(asm volatile("griddepcontrol.launch_dependents;" ::: "memory"))";
  dialect.capped_entry =
      R"(extern "C" __global__ void __launch_bounds__({threads}, {blocks}) {name})";
  dialect.widen_f16 = R"(asm("cvt.f32.f16 %0, %1;" : "=f"({result}) : "h"({bits})))";
  dialect.shuffle = "__shfl_sync(~0u, {value}, {lane}, {width})";
  dialect.shuffle_xor = "__shfl_xor_sync(~0u, {value}, {lane}, {width})";
  dialect.subgroup_barrier = "__syncwarp()";
  dialect.rounded_product = "__{t}mul_rn({a}, {b})";
  dialect.copy_async = R"(asm volatile("cp.async.{cache}.shared.global [%0], [%1], {bytes};" :: )"
                       R"("r"((unsigned)__cvta_generic_to_shared({to})), "l"({from}) : "memory"))";
  dialect.commit_copies = R"(asm volatile("cp.async.commit_group;" ::: "memory"))";
  dialect.wait_for_copies = R"(asm volatile("cp.async.wait_group {groups};" ::: "memory"))";
  dialect.prefetch = R"(asm volatile("prefetch.global.L2 [%0];" :: "l"({address})))";
  return dialect;
}

}  // namespace kiln::cuda
