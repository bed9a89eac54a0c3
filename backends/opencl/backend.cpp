#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "fail.hpp"
#include "opencl/address_space.hpp"
#include "opencl/device.hpp"
#include "opencl/foreign.hpp"
#include "opencl/pocl_cache.hpp"
#include "opencl/target.hpp"
#include "runtime/environment.hpp"
#include "runtime/shared_llvm.hpp"

namespace kiln::opencl {
namespace {

/// Calls clGetPlatformIDs or clGetDeviceIDs, which both report "none" as an error.
template <class Id>
std::vector<Id> list_ids(auto function, auto... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  check(function(arguments..., count, ids.data(), nullptr), "list the devices");
  return ids;
}

/// The host may have started PoCL itself and then forked. That leaves the library of PoCL's worker
/// threads, but none of the threads.
void check_pocl_has_threads() {
  std::error_code no_proc;
  if (dlopen("libpocl-devices-pthread.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr ||
      std::distance(std::filesystem::directory_iterator("/proc/self/task", no_proc), {}) != 1)
    return;
  fail(Status::unavailable,
       "cannot use OpenCL after fork, since the parent process had started PoCL: fork before that, "
       "or start a new program, as Python's 'spawn' method does");
}

std::vector<cl_device_id> find_devices() {
  check_pocl_has_threads();
  require_room(room_to_start, "start");
  give_pocl_room();
  std::vector<cl_platform_id> platforms;
  load_beside_other_compilers(
      "OpenCL", [&, list = cl().clGetPlatformIDs] { platforms = list_ids<cl_platform_id>(list); });
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : platforms) {
    const auto devices = list_ids<cl_device_id>(cl().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  if (all.empty())
    fail(Status::unavailable, "OpenCL finds no device: install a driver, such as PoCL");
  return all;
}

/// Of all platforms. Found once, since some drivers cannot start on two threads at a time.
const std::vector<cl_device_id>& all_devices() {
  static const std::vector<cl_device_id> devices = find_devices();
  return devices;
}

bool is_usable(cl_device_id device) {
  return query<cl_bool>(cl().clGetDeviceInfo, device, CL_DEVICE_AVAILABLE) == CL_TRUE &&
         query<cl_bool>(cl().clGetDeviceInfo, device, CL_DEVICE_COMPILER_AVAILABLE) == CL_TRUE;
}

/// Whether the loader's list of drivers has PoCL and nothing else. To ask the loader for a GPU
/// would start PoCL, with its threads and its compiler.
bool has_only_pocl() {
  for (const char* variable : {"KILN_OPENCL_LIBRARY", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"}) {
    if (!environment(variable).empty()) return false;
  }
  const std::string folder = environment("OCL_ICD_VENDORS");
  bool has_pocl = false;
  std::error_code absent;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(
           folder.empty() ? "/etc/OpenCL/vendors" : folder, absent)) {
    if (file.extension() != ".icd") continue;
    std::string library;
    std::getline(std::ifstream(file), library);
    if (!std::filesystem::path(library).filename().string().starts_with("libpocl")) return false;
    has_pocl = true;
  }
  return has_pocl;
}

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override {
    std::vector<backend::DeviceDescription> all;
    for (cl_device_id device : all_devices()) {
      all.push_back(describe(device, static_cast<int>(all.size())));
      if (!is_usable(device)) all.back().rank = backend::unusable_rank;
    }
    return all;
  }

  std::unique_ptr<backend::Device> open(int index) override {
    cl_device_id device = all_devices().at(index);
    auto context = create("create a context", cl().clReleaseContext, cl().clCreateContext, nullptr,
                          1, &device, nullptr, nullptr);
    return std::make_unique<Device>(std::move(context), device, index);
  }

  std::unique_ptr<backend::Device> adopt(void* native_context, void* native_device) override {
    const auto foreign = [&](cl_device_id device) { return is_foreign(native_context, device); };
    if (std::ranges::all_of(all_devices(), foreign))
      reject("{} is not a cl_context: adopt it with the backend that it belongs to",
             native_context);
    auto* context = static_cast<cl_context>(native_context);
    const auto members =
        query_list<cl_device_id>(cl().clGetContextInfo, context, CL_CONTEXT_DEVICES);
    auto* device = native_device == nullptr && members.size() == 1
                       ? members[0]
                       : static_cast<cl_device_id>(native_device);
    if (std::ranges::find(members, device) == members.end()) {
      reject("name one of the context's {} devices to adopt", members.size());
    }
    const auto index =
        static_cast<int>(std::ranges::find(all_devices(), device) - all_devices().begin());
    return std::make_unique<Device>(retain(context, cl().clRetainContext, cl().clReleaseContext),
                                    device, index);
  }

  Target target(const std::string& architecture) override {
    return generic_target(architecture.empty() ? "gpu" : architecture);
  }

  backend::Binary compile(const std::string& source, const Target& /*target*/,
                          backend::Device* device) override {
    if (device == nullptr) return {};  // Only a device has a compiler.
    return static_cast<Device*>(device)->compile(source);
  }

  std::int32_t max_rank() const override { return has_only_pocl() ? 10 : 20; }

  std::vector<std::string> compiler_variables() const override {
    return {"AMD_OCL_BUILD_OPTIONS",       "AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_OCL_LINK_OPTIONS",
            "AMD_OCL_LINK_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS",   "OCLGRIND_BUILD_OPTIONS",
            "POCL_EXTRA_BUILD_FLAGS",      "POCL_KERNELLIB_NAME",          "POCL_LLVM_CPU_NAME",
            "POCL_WORK_GROUP_METHOD"};
  }
};

}  // namespace
}  // namespace kiln::opencl

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<opencl::Backend>();
}
