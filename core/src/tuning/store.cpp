// A record is `tuning/<digest of its key>.yaml`; docs/tuning.md gives the format.
#include "tuning/store.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "runtime/environment.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

constexpr int format_version = 1;
constexpr const char* record_folder = "tuning";
constexpr const char* record_extension = ".yaml";

struct Record {
  int version = format_version;
  std::vector<std::string> variants{};
};

std::filesystem::path file_name(const TuningKey& key) {
  std::string lines;
  for (const auto& [name, value] : key) lines += fmt::format("{}={}\n", name, value);
  return std::filesystem::path(record_folder) /
         (digest(std::as_bytes(std::span(lines))) + record_extension);
}

Record read_record(const TuningKey& key) {
  const auto text = read_from_cache(file_name(key));
  if (!text) return {};
  try {
    const YAML::Node record = YAML::Load(*text);
    const auto version = record["version"].as<int>();
    if (version > format_version) return {version};
    return {version, record["variants"].as<std::vector<std::string>>()};
  } catch (const YAML::Exception& error) {
    warn(fmt::format("ignoring the damaged tuning record {}: {}",
                     (cache_folder() / file_name(key)).string(), error.what()));
    return {};
  }
}

}  // namespace

std::vector<std::string> recall_choices(const TuningKey& key) { return read_record(key).variants; }

void remember_choice(const TuningKey& key, const std::string& variant) {
  Record record = read_record(key);
  if (record.version > format_version) {
    return warn("a tuning record is from a newer kiln, so this choice is not stored");
  }
  std::erase(record.variants, variant);
  record.variants.insert(record.variants.begin(), variant);

  YAML::Node node;
  node["version"] = format_version;
  node["key"] = key;
  node["variants"] = record.variants;
  const std::string text = YAML::Dump(node) + "\n";
  write_to_cache(file_name(key), std::as_bytes(std::span(text)));
}

std::vector<std::filesystem::path> tuning_records() {
  return list_cache(record_folder, record_extension);
}

}  // namespace kiln
