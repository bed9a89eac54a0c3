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

void check_size(std::size_t given, std::size_t size, std::string_view name) {
  if (given == size) return;
  reject(
      "{} has a struct_size of {}, not {}: set it to the size of its type in this release's kiln.h",
      name, given, size);
}

}  // namespace kiln::c_api

const char* kiln_last_error() { return kiln::c_api::last_error.data(); }
