// Prints the file that the search for libmock finds, under a driver of version $DRIVER.
#include <dlfcn.h>

#include <cstdio>
#include <exception>
#include <string>

#include "kiln/error.hpp"
#include "nvidia/driver.hpp"
#include "nvidia/toolkit.hpp"
#include "runtime/environment.hpp"

const kiln::nvidia::Driver& kiln::nvidia::driver() {
  const std::string version = environment("DRIVER");
  if (version == "none") throw Error(Status::unavailable, "no driver");
  static Driver api;
  api.version = std::stoi(version);
  return api;
}

int main() try {
  void (*mock)() = nullptr;
  kiln::nvidia::open_toolkit_library("mock", "MOCK_LIBRARY").find(mock, "mock");
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(mock), &found);
  std::puts(found.dli_fname);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
