// Any text is refused, or is a variant whose own name reads back as the same variant.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "tuning/variant.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kiln::Variant variant;
  try {
    variant = kiln::parse_variant(std::string(data, data + size));
  } catch (const kiln::Error&) {
    return 0;
  }
  if (kiln::parse_variant(name_of(variant)) != variant) std::abort();
  return 0;
}
