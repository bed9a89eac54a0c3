#pragma once

#include <string>
#include <vector>

#include "cpu/architecture.hpp"
#include "kiln/sdk/wire.hpp"

namespace kiln::cpu {

/// The system's C compiler: the program that KILN_CC names, or else `cc`.
class Compiler {
 public:
  /// Fails with `Status::unavailable` unless it builds a library that this process can load.
  explicit Compiler(const Architecture& architecture);

  /// Such as "GCC 12.2.0".
  const std::string& version() const { return version_; }
  /// Its version and options.
  std::string identity() const;

  /// A shared library.
  Bytes compile(const std::string& source) const;

 private:
  std::string ask_version() const;

  std::vector<std::string> command_;
  std::string version_;
};

}  // namespace kiln::cpu
