#include "ptx/jit_link.hpp"

#include <nvJitLink.h>

#include <vector>

#include "fail.hpp"
#include "nvidia/ptxas_report.hpp"
#include "nvidia/toolkit.hpp"

namespace kiln::ptx {
namespace {

struct Api {
  decltype(&nvJitLinkVersion) version;
  decltype(&nvJitLinkCreate) create;
  decltype(&nvJitLinkDestroy) destroy;
  decltype(&nvJitLinkAddData) add_data;
  decltype(&nvJitLinkComplete) complete;
  decltype(&nvJitLinkGetLinkedCubinSize) cubin_size;
  decltype(&nvJitLinkGetLinkedCubin) cubin;
  decltype(&nvJitLinkGetErrorLogSize) error_log_size;
  decltype(&nvJitLinkGetErrorLog) error_log;
  decltype(&nvJitLinkGetInfoLogSize) info_log_size;
  decltype(&nvJitLinkGetInfoLog) info_log;
};

// The header's inline functions call one version's symbols. The plain names serve every version.
const Api& api() {
  static const Api functions = [] {
    const VendorLibrary library =
        nvidia::open_toolkit_library("nvJitLink", "KILN_NVJITLINK_LIBRARY");
    Api api{};
    library.find(api.version, "nvJitLinkVersion");
    library.find(api.create, "nvJitLinkCreate");
    library.find(api.destroy, "nvJitLinkDestroy");
    library.find(api.add_data, "nvJitLinkAddData");
    library.find(api.complete, "nvJitLinkComplete");
    library.find(api.cubin_size, "nvJitLinkGetLinkedCubinSize");
    library.find(api.cubin, "nvJitLinkGetLinkedCubin");
    library.find(api.error_log_size, "nvJitLinkGetErrorLogSize");
    library.find(api.error_log, "nvJitLinkGetErrorLog");
    library.find(api.info_log_size, "nvJitLinkGetInfoLogSize");
    library.find(api.info_log, "nvJitLinkGetInfoLog");
    return api;
  }();
  return functions;
}

class Link {
 public:
  explicit Link(int sm) {
    const std::string architecture = fmt::format("-arch=sm_{}", sm);
    std::vector options{architecture.c_str(), "-Xptxas=-v"};
    // Before 12.9 this writes to standard error.
    if (jit_link_version() >= 12090) options.push_back("-verbose");
    // kiln has a cache of its own, and a hit in nvJitLink's would bring no report of resources.
    if (jit_link_version() >= 12050) options.push_back("-no-cache");
    created_ = api().create(&handle_, options.size(), options.data());
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() {
    if (handle_ != nullptr) api().destroy(&handle_);
  }

  backend::Binary compile(const std::string& source) {
    check(created_);
    check(api().add_data(handle_, NVJITLINK_INPUT_PTX, source.c_str(), source.size() + 1,
                         "kernel.ptx"));
    check(api().complete(handle_));

    std::size_t size = 0;
    check(api().cubin_size(handle_, &size));
    Bytes cubin(size);
    check(api().cubin(handle_, cubin.data()));
    return {std::move(cubin), nvidia::read_ptxas_report(log(api().info_log_size, api().info_log))};
  }

 private:
  std::string log(decltype(Api::info_log_size) get_size, decltype(Api::info_log) get_text) const {
    std::size_t size = 0;
    if (handle_ == nullptr || get_size(handle_, &size) != NVJITLINK_SUCCESS || size == 0) return {};
    std::vector<char> text(size + 1);
    get_text(handle_, text.data());
    return text.data();
  }

  void check(nvJitLinkResult result) const {
    if (result == NVJITLINK_SUCCESS) return;
    fail(Status::failed, "nvJitLink failed with error {}: {}", static_cast<int>(result),
         log(api().error_log_size, api().error_log));
  }

  nvJitLinkHandle handle_ = nullptr;
  nvJitLinkResult created_;
};

}  // namespace

int jit_link_version() {
  try {
    unsigned major = 0;
    unsigned minor = 0;
    api().version(&major, &minor);
    return static_cast<int>(1000 * major + 10 * minor);
  } catch (const Error&) {
    return 0;
  }
}

backend::Binary jit_link(const std::string& source, int sm) { return Link(sm).compile(source); }

}  // namespace kiln::ptx
