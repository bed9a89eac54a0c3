// Whatever follows the key of an entry with the right checksum, looking it up gives a binary or a
// miss and never an error. With one bit changed, it is a miss.
#include "fuzz/target.hpp"
#include "tuning/binary_cache.hpp"

bool kiln::fuzz::cache_entry(const std::string& bytes) {
  static const ReadyKernels kernels(Plugin::load("recorder"), {}, {});
  static const std::filesystem::path file = [] {
    kernels.keep("variant", {.binary = {.code = Bytes(1)}});
    return cached_binaries().at(0);
  }();
  const auto encoded = [](const auto& value) {
    const Bytes record = wire::encode(value);
    return std::string(reinterpret_cast<const char*>(record.data()), record.size());
  };

  const std::string record = encoded(file.stem().string()) + bytes;
  const std::size_t checksum = std::hash<std::string>()(record);
  std::string entry = encoded(checksum) + record;
  write_input(file, entry);
  const std::optional<ReadyKernel> hit = kernels.find("variant");
  require(!hit || !hit->binary.code.empty());

  entry[checksum % entry.size()] ^= 1;
  write_input(file, entry);
  require(!kernels.find("variant"));
  return hit.has_value();
}
