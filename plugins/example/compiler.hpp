#pragma once

#include "kiln/sdk/backend.hpp"

namespace example {

/// What a compiled library exports under each kernel's name.
struct Entry {
  void (*run)(void (*block)(), void** arguments, unsigned blocks);
  void (*block)();
};

kiln::Target host_target();

/// Compiles what kiln printed for `host_target()` to a shared library.
kiln::Bytes compile(const std::string& source);

}  // namespace example
