// An entry is `binaries/<digest of its key>.bin`: a CRC-32, then the digest and the contents as a
// record. Anything else under that name is a miss, and so is what another user could have written.
#include "tuning/binary_cache.hpp"

#include <boost/crc.hpp>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "tuning/eviction.hpp"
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

std::filesystem::path file_name(const std::string& key) {
  return std::filesystem::path(folder) / (key + extension);
}

bool read_entry(const std::string& key, auto&... contents) {
  const std::optional<CacheEntry> entry = read_from_cache(file_name(key));
  if (!entry || entry->error) return false;
  if (!entry->is_private) {
    warn(fmt::format("compiling again, since other users can write files in {}",
                     (cache_folder() / folder).string()));
    return false;
  }
  const auto bytes = std::as_bytes(std::span(entry->contents));
  std::uint32_t expected = 0;
  if (bytes.size() <= sizeof expected) return false;
  wire::decode(bytes, expected);
  const auto record = bytes.subspan(sizeof expected);
  if (checksum(record) != expected) return false;

  try {
    std::string stored_key;
    wire::decode(record, stored_key, contents...);
    return stored_key == key;
  } catch (const Error&) {  // The checksum is right, but the layout is another's.
    return false;
  }
}

void write_entry(const std::string& key, const auto&... contents) {
  const std::uint32_t sum = checksum(wire::encode(key, contents...));
  const Bytes entry = wire::encode(sum, key, contents...);
  write_to_cache(file_name(key), entry);
  keep_within_limit(folder, extension, entry.size());
}

}  // namespace

backend::Binary compile_cached(const Plugin& plugin, kiln_abi_object* device, const Target& target,
                               const std::string& source) {
  const std::string key =
      digest(wire::encode(plugin.name(), target.architecture, target.compiler, source));
  backend::Binary binary;
  if (read_entry(key, binary) && !binary.code.empty()) return binary;

  log(fmt::format("compiling {} bytes of source for {}", source.size(), target.architecture));
  binary = plugin.call(&kiln_abi_plugin::compile, device, abi_bytes(wire::encode(target, source)))
               .as<backend::Binary>();
  if (!binary.code.empty()) write_entry(key, binary);
  return binary;
}

ReadyKernels::ReadyKernels(const Plugin& plugin, const Target& target, const Problem& problem) {
  // A record can take megabytes, too many for SHA-1. This hash need be stable only within a build.
  const std::string_view record(reinterpret_cast<const char*>(problem.record.data()),
                                problem.record.size());
  context_ = wire::encode(plugin.build(), target, problem.operation, record.size(),
                          std::hash<std::string_view>()(record));
}

std::optional<ReadyKernel> ReadyKernels::find(const std::string& variant) const {
  ReadyKernel kernel;
  if (!read_entry(digest(wire::encode(context_, variant)), kernel.candidate, kernel.binary) ||
      kernel.binary.code.empty())
    return std::nullopt;
  return kernel;
}

void ReadyKernels::keep(const std::string& variant, ReadyKernel kernel) const {
  kernel.candidate.source.clear();
  write_entry(digest(wire::encode(context_, variant)), kernel.candidate, kernel.binary);
}

std::vector<std::filesystem::path> cached_binaries() { return list_cache(folder, extension); }

}  // namespace kiln
