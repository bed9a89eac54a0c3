#include "cpu/architecture.hpp"

#include <algorithm>

#include "cpu/dialect.hpp"
#include "fail.hpp"
#include "runtime/environment.hpp"
#include "suggest.hpp"

namespace kiln::cpu {
namespace {

/// The widest comes first.
std::vector<Architecture> list_architectures() {
#ifdef __x86_64__
  const bool is_x86 = true;
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#else
  const bool is_x86 = false, avx2 = false, avx512 = false;
#endif
#ifdef __aarch64__
  const bool is_arm = true;
#else
  const bool is_arm = false;
#endif
  return {{"avx512",
           64,
           32,
           {"-mfma", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mprefer-vector-width=512"},
           is_x86,
           avx512},
          {"avx2", 32, 16, {"-mfma", "-mavx2"}, is_x86, avx2},
          {"neon", 16, 32, {}, is_arm, is_arm}};
}

const std::vector<Architecture>& architectures() {
  static const auto* const all =
      new std::vector(list_architectures());  // Plans may outlive statics.
  return *all;
}

}  // namespace

const Architecture& find_architecture(const std::string& name) {
  std::vector<std::string> names;
  for (const Architecture& architecture : architectures()) {
    if (architecture.name == name) return architecture;
    names.push_back(architecture.name);
  }
  reject("unknown CPU architecture '{}': {}", name, suggest(name, names));
}

const Architecture& host_architecture() {
  const std::string wanted = environment("KILN_CPU_ARCH");
  const auto found = std::ranges::find_if(architectures(), [&](const Architecture& each) {
    return each.runs_here && (wanted.empty() || each.name == wanted);
  });
  if (found != architectures().end()) return *found;
  if (wanted.empty()) fail(Status::unavailable, "this CPU has neither AVX2 with FMA, nor NEON");
  fail(Status::unavailable,
       "KILN_CPU_ARCH is '{}', but must be one of avx512, avx2 and neon that this CPU has", wanted);
}

Target generic_target(const Architecture& architecture) {
  return {.dialect = host_c(),
          .architecture = architecture.name,
          .config_names = {architecture.name},
          .max_threads = 1,
          .max_shared_bytes = 5 << 20,
          .max_vector_bytes = architecture.vector_bytes,
          .has_f64 = true,
          .has_device_fence = true,
          .vector_registers = architecture.vector_registers,
          .has_unaligned_vectors = true,
          .core_cache_bytes = 512 << 10,
          .last_cache_bytes = 16 << 20};
}

}  // namespace kiln::cpu
