// Borrowed pointers of CUDA and HIP.
#pragma once

#include <cstdint>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "kiln/sdk/backend.hpp"

namespace kiln::backend {

/// A pointer of the caller's, which needs no release.
class BorrowedBuffer final : public Buffer {
 public:
  explicit BorrowedBuffer(const Extent& extent) : extent_(extent) {}
  Extent extent() const override { return extent_; }

 private:
  Extent extent_;
};

/// An allocation that is captured into a graph has an address at once, but no memory until the
/// graph runs, and its driver does not know it. This is the extent of a pointer that could be one:
/// the host and its GPUs share an address space, in which the host maps their part with no access.
inline std::optional<Extent> unmapped_extent(void* pointer) {
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  std::ifstream maps("/proc/self/maps");
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  char dash = 0;
  for (std::string access; maps >> std::hex >> first >> dash >> end >> access;) {
    if (first <= address && address < end && access.starts_with("---")) {
      const std::uint64_t size = std::numeric_limits<std::uint64_t>::max() - address;
      return Extent{.handle = pointer, .address = address, .size = size, .is_unmapped = true};
    }
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return std::nullopt;
}

}  // namespace kiln::backend
