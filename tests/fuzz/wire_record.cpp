// Any bytes are refused, or are a record that encodes to the same bytes each time round.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "kiln/sdk/generator.hpp"

namespace {

template <class Record>
void try_as(std::span<const std::byte> bytes) {
  Record record, again;
  try {
    kiln::wire::decode(bytes, record);
  } catch (const kiln::Error&) {
    return;
  }
  const kiln::Bytes encoded = kiln::wire::encode(record);
  kiln::wire::decode(encoded, again);
  if (kiln::wire::encode(again) != encoded) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto bytes = std::as_bytes(std::span(data, size));
  try_as<kiln::Candidate>(bytes);
  try_as<kiln::Operands>(bytes);
  try_as<kiln::Binding>(bytes);
  try_as<kiln::Resources>(bytes);
  return 0;
}
