// Any bytes are refused, or are a record that encodes to the same bytes each time round.
#include "fuzz/target.hpp"
#include "kiln/sdk/backend.hpp"

namespace kiln::fuzz {
namespace {

template <class Record>
bool reads_as(std::span<const std::byte> bytes) {
  Record record, again;
  try {
    wire::decode(bytes, record);
  } catch (const Error&) {
    return false;
  }
  const Bytes encoded = wire::encode(record);
  wire::decode(encoded, again);
  require(wire::encode(again) == encoded);
  return true;
}

template <class... Records>
int count_readings(std::span<const std::byte> bytes) {
  return (int{reads_as<Records>(bytes)} + ...);
}

}  // namespace

bool wire_record(const std::string& bytes) {
  using namespace backend;
  return count_readings<Binary, Binding, Candidate, DeviceDescription, KernelDescription, Manifest,
                        Operands, Target>(std::as_bytes(std::span(bytes))) > 0;
}

}  // namespace kiln::fuzz
