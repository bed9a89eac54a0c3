// An entry is `binaries/<digest of its key>.bin`: a CRC-32, then the digest and the binary as a
// record. Anything else under that name is a miss.
#include "tuning/binary_cache.hpp"

#include <boost/crc.hpp>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

constexpr const char* folder = "binaries";
constexpr const char* extension = ".bin";

std::uint32_t checksum(std::span<const std::byte> bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::optional<backend::Binary> unpack(const std::string& entry, const std::string& key) {
  const auto bytes = std::as_bytes(std::span(entry));
  std::uint32_t expected = 0;
  if (bytes.size() <= sizeof expected) return std::nullopt;
  wire::decode(bytes, expected);
  const auto record = bytes.subspan(sizeof expected);
  if (checksum(record) != expected) return std::nullopt;

  std::string stored_key;
  backend::Binary binary;
  wire::decode(record, stored_key, binary);
  return stored_key == key ? std::optional(std::move(binary)) : std::nullopt;
}

Bytes pack(const backend::Binary& binary, const std::string& key) {
  return wire::encode(checksum(wire::encode(key, binary)), key, binary);
}

}  // namespace

backend::Binary compile_cached(const Plugin& plugin, kiln_abi_object* device, const Target& target,
                               const std::string& source) {
  const std::string key =
      digest(wire::encode(plugin.name(), target.architecture, target.compiler, source));
  const auto name = std::filesystem::path(folder) / (key + extension);
  if (const auto entry = read_from_cache(name)) {
    if (auto binary = unpack(*entry, key)) return std::move(*binary);
  }

  log(fmt::format("compiling {} bytes of source for {}", source.size(), target.architecture));
  auto binary =
      plugin.call(&kiln_abi_plugin::compile, device, abi_bytes(wire::encode(target, source)))
          .as<backend::Binary>();
  if (!binary.code.empty()) write_to_cache(name, pack(binary, key));
  return binary;
}

std::vector<std::filesystem::path> cached_binaries() { return list_cache(folder, extension); }

}  // namespace kiln
