// An entry is `binaries/<digest of its key>.bin`: a checksum, then the digest and the contents as a
// record. Anything else under that name is a miss, and so is what another user could have written.
#include "tuning/binary_cache.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <cctype>
#include <random>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "tuning/eviction.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

constexpr const char* folder = "binaries";
constexpr const char* extension = ".bin";
constexpr int entry_version = 3;
constexpr const char* epoch_file = "binaries/epoch";

/// For the megabytes that a cached plan reads, on which `digest` would take 40 times as long. If
/// another standard library gives another sum, that costs only a miss.
std::size_t checksum(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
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
  std::size_t expected = 0;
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
  const std::size_t sum = checksum(wire::encode(key, contents...));
  const Bytes entry = wire::encode(sum, key, contents...);
  write_to_cache(file_name(key), entry);
  keep_within_limit(folder, extension, entry.size());
}

/// Whether the source may bring in a file or the time, which no key could cover. A word in a
/// comment counts too, since that costs only a compile.
bool has_outside_inputs(std::string source) {
  for (const char* splice : {"\\\n", "\\\r\n"}) boost::erase_all(source, splice);
  for (const std::string_view word :
       {"include", "import", "embed", "incbin", "__DATE__", "__TIME__", "__TIMESTAMP__"}) {
    for (auto at = source.find(word); at != std::string::npos; at = source.find(word, at + 1)) {
      if (std::isalpha(static_cast<unsigned char>(source[at + word.size()])) == 0) return true;
    }
  }
  return false;
}

std::string unique_text() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

/// Lines that keep a driver's own cache from answering with what is stale. NVIDIA's hashes the
/// source without its headers, so a comment suffices. PoCL's hashes the preprocessed source with
/// its macros, and trusts its files even when they are damaged.
std::string past_driver_caches(const Target& target, bool is_cacheable) {
  std::string lines;
  if (!is_cacheable) lines += fmt::format("\n\n// {}\n", unique_text());
  if (const auto epoch = read_from_cache(epoch_file); epoch && target.language != Language::ptx) {
    lines += fmt::format("\n\n#define KILN_CACHE_EPOCH \"{}\"\n",
                         digest(std::as_bytes(std::span(epoch->contents))));
  }
  return lines;
}

}  // namespace

backend::Binary compile_cached(const Plugin& plugin, kiln_abi_object* device, const Target& target,
                               const std::string& source) {
  if (device != nullptr) plugin.check_not_inherited();
  const bool is_cacheable = !plugin.has_altered_compiler() && !has_outside_inputs(source);
  const std::string key = digest(
      wire::encode(entry_version, plugin.name(), target.architecture, target.compiler, source));
  backend::Binary binary;
  if (is_cacheable && read_entry(key, binary) && !binary.code.empty()) return binary;

  log(fmt::format("compiling {} bytes of source for {}", source.size(), target.architecture));
  const Bytes request = wire::encode(target, source + past_driver_caches(target, is_cacheable));
  {
    const Plugin::VendorCall call(plugin);
    binary =
        plugin.call(&kiln_abi_plugin::compile, device, abi_bytes(request)).as<backend::Binary>();
  }
  if (is_cacheable && !binary.code.empty()) write_entry(key, binary);
  return binary;
}

void outdate_driver_caches() {
  const std::string epoch = unique_text();
  write_to_cache(epoch_file, std::as_bytes(std::span(epoch)));
}

ReadyKernels::ReadyKernels(const Plugin& plugin, const Target& target, const Problem& problem) {
  if (plugin.has_altered_compiler()) return;
  context_ = wire::encode(plugin.build(), target, problem.operation, problem.record.size(),
                          checksum(problem.record));
}

std::optional<ReadyKernel> ReadyKernels::find(const std::string& variant) const {
  ReadyKernel kernel;
  if (context_.empty() ||
      !read_entry(digest(wire::encode(context_, variant)), kernel.candidate, kernel.binary) ||
      kernel.binary.code.empty())
    return std::nullopt;
  return kernel;
}

void ReadyKernels::keep(const std::string& variant, ReadyKernel kernel) const {
  if (context_.empty()) return;
  kernel.candidate.source.clear();
  write_entry(digest(wire::encode(context_, variant)), kernel.candidate, kernel.binary);
}

std::vector<std::filesystem::path> cached_binaries() { return list_cache(folder, extension); }

}  // namespace kiln
