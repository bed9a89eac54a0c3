// In an installable driver every object starts with the address of a table of functions, which
// the loader follows unchecked. Another API's handle, or an array, would crash it.
#include "opencl/foreign.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace kiln::opencl {
namespace {

/// Has the kernel read the address, since it reports a fault that would end this process.
bool is_unreadable(const void* address) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const bool faulted = write(ends[1], address, sizeof(void*)) < 0 && errno == EFAULT;
  for (const int end : ends) close(end);
  return faulted;
}

/// The library that holds an object's table, since each kind of object may have its own. For a
/// table that is in no library, the table.
const void* driver_of(const void* object) {
  const void* table = nullptr;
  std::memcpy(static_cast<void*>(&table), object, sizeof table);
  Dl_info library{};
  return dladdr(table, &library) != 0 ? library.dli_fbase : table;
}

}  // namespace

bool is_foreign(const void* object, cl_device_id device) {
  if (is_unreadable(object)) return true;
  const void* driver = driver_of(device);
  // A driver whose platform and device start differently has no such table.
  const auto* platform = query<cl_platform_id>(cl().clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return platform != nullptr && driver_of(platform) == driver && driver_of(object) != driver;
}

}  // namespace kiln::opencl
