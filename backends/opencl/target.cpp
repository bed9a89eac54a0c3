#include "opencl/target.hpp"

#include <algorithm>

#include "fail.hpp"
#include "suggest.hpp"

namespace kiln::opencl {
namespace {

// OpenCL 1.2 adds only integers atomically, and those of 64 bits by an extension. The first guess
// is 0, since a plain load would race with other threads' exchanges.
constexpr const char* real_atomics = R"(#define KILN_ATOMIC_ADD(real, word, exchange) \
  real kiln_atomic_add_##real(global real* address, real value) { \
    word seen = 0, expected; \
    do { \
      expected = seen; \
      seen = exchange((volatile global word*)address, expected, as_##word(as_##real(seen) + value)); \
    } while (seen != expected); \
    return as_##real(seen); \
  }
KILN_ATOMIC_ADD(float, uint, atomic_cmpxchg)
#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
KILN_ATOMIC_ADD(double, ulong, atom_cmpxchg)
#endif

)";

Dialect opencl_c() {
  return {.extension = "cl",
          .f64_prelude = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n\n",
          .entry = "kernel __attribute__((reqd_work_group_size({threads}, 1, 1))) void {name}",
          .global = "global",
          .shared = "local",
          .shared_array = "local {type} {name}[{count}] __attribute__((aligned(128)))",
          .restrict_qualifier = "restrict",
          .thread_index = "get_local_id(0)",
          .block_index = "get_group_id(0)",
          .block_count = "get_num_groups(0)",
          .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
          .int64 = "long",
          .streaming_load = "*{address}",
          .streaming_store = "*{address} = {value}",
          .vector_arithmetic = true,
          .buffer_offsets = true,
          .global_barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
          .rsqrt = "rsqrt({x})",
          .widen_f16 = "{result} = vload_half{lanes}(0, (const half*)&{bits})",
          .atomic_add = "atomic_add({address}, {value})",
          .no_contraction = "#pragma OPENCL FP_CONTRACT OFF",
          .real_atomic_add = "kiln_atomic_add_{type}({address}, {value})",
          .atomic_prelude = real_atomics};
}

template <class T>
T info(cl_device_id device, cl_device_info which) {
  return query<T>(cl().clGetDeviceInfo, device, which);
}

}  // namespace

Target generic_target(const std::string& architecture) {
  if (architecture != "cpu" && architecture != "gpu") {
    reject("unknown OpenCL architecture '{}': {}", architecture,
           suggest(architecture, {"cpu", "gpu"}));
  }
  return {.dialect = opencl_c(),
          .architecture = architecture,
          .config_names = {architecture},
          .max_threads = 256,
          .max_shared_bytes = 32 * 1024,
          .max_vector_bytes = architecture == "cpu" ? 128 : 16,
          .has_f64 = true};
}

Target target_of(cl_device_id device) {
  const backend::DeviceDescription description = describe(device, 0);
  Target target = generic_target(description.architecture);
  target.compiler =
      fmt::format("{} on {}, {}", description.driver, description.name, build_options);
  target.max_threads = static_cast<int>(
      std::min<std::size_t>(info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), 1024));
  // Compilers use a little of it themselves, and arrays are padded to their alignment.
  target.max_shared_bytes = static_cast<int>(std::min<cl_ulong>(
                                info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE), 1 << 20)) -
                            256;
  target.processors = static_cast<int>(info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
  target.has_f64 = description.has_f64;
  return target;
}

bool is_cpu(cl_device_id device) {
  return (info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

backend::DeviceDescription describe(cl_device_id device, int index) {
  const bool cpu = is_cpu(device);
  return {.index = index,
          .name = info<std::string>(device, CL_DEVICE_NAME),
          .architecture = cpu ? "cpu" : "gpu",
          .driver = fmt::format("{} ({})", info<std::string>(device, CL_DEVICE_VERSION),
                                info<std::string>(device, CL_DRIVER_VERSION)),
          .rank = cpu ? 10 : 20,
          .is_cpu = cpu,
          .has_f64 = info<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
          .memory_bytes = info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .cache_bytes = info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)};
}

}  // namespace kiln::opencl
