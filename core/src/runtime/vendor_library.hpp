#pragma once

#include <string>
#include <vector>

namespace kiln {

/// A vendor's library, opened at run time so that a plugin loads without it. It stays open.
class VendorLibrary {
 public:
  /// Opens the first of these files that loads. Throws `Status::unavailable` if none does.
  explicit VendorLibrary(const std::vector<std::string>& files);

  template <class Function>
  void find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace kiln
