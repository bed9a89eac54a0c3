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
          .dynamic_shared = true};
}

/// With the cache hints and the dependent launches of NVIDIA's GPUs.
inline Dialect nvidia_dialect(std::string extension) {
  Dialect dialect = common_dialect(std::move(extension));
  dialect.streaming_load = "__ldcs({address})";
  dialect.streaming_store = "__stcs({address}, {value})";
  dialect.read_only_load = "__ldg({address})";
  dialect.await_predecessor =
      R"(asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory"))";
  return dialect;
}

}  // namespace kiln::cuda
