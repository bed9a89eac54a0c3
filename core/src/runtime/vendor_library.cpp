#include "runtime/vendor_library.hpp"

#include <dlfcn.h>

#include "fail.hpp"

namespace kiln {

VendorLibrary::VendorLibrary(const std::vector<std::string>& files) {
  std::string first_error;
  for (const std::string& file : files) {
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      file_ = file;
      return;
    }
    if (first_error.empty()) first_error = dlerror();
  }
  throw Error(Status::unavailable, first_error);
}

void* VendorLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail(Status::unavailable, "{} is too old: it has no {}", file_, name);
  return address;
}

}  // namespace kiln
