#include "cuda/nvrtc.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "fail.hpp"
#include "nvidia/ptxas_report.hpp"
#include "nvidia/toolkit.hpp"

namespace kiln::cuda {
namespace {

class Program {
 public:
  explicit Program(const std::string& source) {
    check(nvrtc().nvrtcCreateProgram(&handle_, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtc().nvrtcDestroyProgram(&handle_); }

  backend::Binary compile(const std::string& architecture) {
    const std::vector<std::string> options = nvrtc_options(architecture);
    std::vector<const char*> pointers;
    pointers.reserve(options.size());
    for (const std::string& option : options) pointers.push_back(option.c_str());
    check(nvrtc().nvrtcCompileProgram(handle_, static_cast<int>(pointers.size()), pointers.data()));

    if (!architecture.starts_with("sm_"))
      return {code(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX)};
    return {code(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN),
            nvidia::read_ptxas_report(log())};
  }

 private:
  Bytes code(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get_code) const {
    std::size_t size = 0;
    check(get_size(handle_, &size));
    Bytes bytes(size);
    check(get_code(handle_, reinterpret_cast<char*>(bytes.data())));
    return bytes;
  }

  std::string log() const {
    std::size_t size = 0;
    if (nvrtc().nvrtcGetProgramLogSize(handle_, &size) != NVRTC_SUCCESS) return {};
    std::vector<char> text(size + 1);
    nvrtc().nvrtcGetProgramLog(handle_, text.data());
    return text.data();
  }

  void check(nvrtcResult result) const {
    if (result == NVRTC_SUCCESS) return;
    fail(Status::failed, "NVRTC failed with {}: {}", nvrtc().nvrtcGetErrorString(result), log());
  }

  nvrtcProgram handle_ = nullptr;
};

/// NVRTC opens this library by its name alone, which fails in a folder off the system's path.
void load_builtins_beside(const Nvrtc& api) {
  int major = 0;
  int minor = 0;
  Dl_info nvrtc{};
  if (api.nvrtcVersion(&major, &minor) != NVRTC_SUCCESS ||
      dladdr(reinterpret_cast<void*>(api.nvrtcVersion), &nvrtc) == 0)
    return;
  const auto file = std::filesystem::path(nvrtc.dli_fname)
                        .replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);  // If it is not there, NVRTC looks further.
}

}  // namespace

const Nvrtc& nvrtc() {
  static const Nvrtc functions = [] {
    const VendorLibrary library = nvidia::open_toolkit_library("nvrtc", "KILN_NVRTC_LIBRARY");
    Nvrtc api;
#define KILN_FIND(name) library.find(api.name, #name);
    KILN_NVRTC_FUNCTIONS(KILN_FIND)
#undef KILN_FIND
    load_builtins_beside(api);
    return api;
  }();
  return functions;
}

int nvrtc_version() {
  try {
    int major = 0;
    int minor = 0;
    nvrtc().nvrtcVersion(&major, &minor);
    return 1000 * major + 10 * minor;
  } catch (const Error&) {
    return 0;
  }
}

bool nvrtc_compiles_for(int sm) {
  int count = 0;
  nvrtc().nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(count);
  nvrtc().nvrtcGetSupportedArchs(known.data());
  return std::ranges::count(known, sm) > 0;
}

std::vector<std::string> nvrtc_variables() { return {"NVRTC_APPEND_FLAGS", "NV_NVVM_VERSION"}; }

std::vector<std::string> nvrtc_options(const std::string& architecture) {
  std::vector<std::string> options{"-arch=" + architecture, "--ptxas-options=-v"};
  // kiln has a cache of its own, and a hit in NVRTC's would bring no report of resources.
  if (nvrtc_version() >= 13000) options.emplace_back("--no-cache");
  return options;
}

backend::Binary compile(const std::string& source, const std::string& architecture) {
  return Program(source).compile(architecture);
}

}  // namespace kiln::cuda
