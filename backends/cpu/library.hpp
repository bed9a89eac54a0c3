#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace kiln::cpu {

/// A shared library, loaded from memory: no folder has to allow execution.
class Library {
 public:
  explicit Library(std::span<const std::byte> code);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  /// Null unless the library itself defines it.
  void* find(const std::string& symbol) const;

 private:
  void* handle_;
};

}  // namespace kiln::cpu
