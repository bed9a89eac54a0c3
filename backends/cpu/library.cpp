#include "cpu/library.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "descriptor.hpp"
#include "fail.hpp"
#include "runtime/whole_elf.hpp"

namespace kiln::cpu {
namespace {

/// The loader answers a path that it has seen with the library that it loaded then, and a
/// descriptor's number comes round again. So each path spells a serial number, in steps that lead
/// nowhere.
std::string unseen_path(const Descriptor& file) {
  static std::atomic<std::uint64_t> count;
  std::string path = "/proc/self/fd/";
  for (std::uint64_t serial = ++count; serial > 0; serial /= 2)
    path += serial % 2 == 0 ? "//" : "./";
  return path + std::to_string(file.get());
}

void* open_library(std::span<const std::byte> code) {
  check_whole_elf(code, "library");
  const Descriptor file(memfd_create("kiln", MFD_CLOEXEC));
  if (!file.is_open() || write(file.get(), code.data(), code.size()) != std::ssize(code))
    fail(Status::unavailable, "cannot put a kernel into memory: {}", std::strerror(errno));
  void* handle = dlopen(unseen_path(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail(Status::failed, "cannot load a kernel: {}", dlerror());
  return handle;
}

}  // namespace

Library::Library(std::span<const std::byte> code) : handle_(open_library(code)) {}

Library::~Library() { dlclose(handle_); }

void* Library::find(const std::string& symbol) const {
  void* address = dlsym(handle_, symbol.c_str());
  void* own = nullptr;
  void* owner = nullptr;
  Dl_info unused{};
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&own));
  dladdr1(address, &unused, &owner, RTLD_DL_LINKMAP);
  return owner == own ? address : nullptr;
}

}  // namespace kiln::cpu
