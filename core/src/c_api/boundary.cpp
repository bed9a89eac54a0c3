#include "c_api/boundary.hpp"

#include <array>
#include <cstdio>
#include <exception>
#include <new>

namespace kiln::c_api {
namespace {

/// Not a string: reporting must not allocate, and must work in a function that runs at exit, after
/// the thread's objects are destroyed. Only a compiler's log is ever cut short.
thread_local std::array<char, 16384> last_error{};

/// Far beyond any struct, so that a size that was never set is not trusted.
constexpr std::size_t max_struct_size = 1024;

}  // namespace

kiln_status report_exception(const char* function) noexcept {
  const auto report = [&](kiln_status status, const char* message) {
    std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, message);
    return status;
  };
  try {
    throw;
  } catch (const Error& error) {
    return report(static_cast<kiln_status>(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return report(KILN_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(KILN_FAILED, error.what());
  } catch (...) {
    return report(KILN_FAILED, "an unknown exception");
  }
}

std::size_t check_size(const void* given, std::size_t least, std::string_view name) {
  const std::size_t size = *static_cast<const std::uint32_t*>(given);
  if (size < least || size > max_struct_size) {
    reject("{} has a struct_size of {}: set it to the size of its type", name, size);
  }
  return size;
}

void check_struct(const void* given, std::size_t least, std::size_t known, std::string_view name) {
  const std::size_t size = check_size(given, least, name);
  const auto* bytes = static_cast<const char*>(given);
  if (size > known && std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; }))
    refuse("{} sets fields beyond its first {} bytes, which need a later libkiln", name, known);
}

}  // namespace kiln::c_api

const char* kiln_last_error() { return kiln::c_api::last_error.data(); }
