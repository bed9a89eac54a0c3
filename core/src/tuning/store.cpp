// A record is `tuning/<digest of its key>.yaml`; docs/files.md gives the format.
#include "tuning/store.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>

#include "runtime/environment.hpp"
#include "tuning/files.hpp"

namespace kiln {
namespace {

constexpr int format_version = 1;
constexpr const char* record_folder = "tuning";
constexpr const char* record_extension = ".yaml";

struct Record {
  bool is_newer = false;  ///< If so, nothing else is read, and the file is never changed.
  std::vector<std::string> variants{};
  std::string damage{};
  std::error_code error{};  ///< If it could not be read, it may be sound, and is left alone too.
};

std::filesystem::path file_name(const TuningKey& key) {
  std::string lines;
  for (const auto& [name, value] : key) lines += fmt::format("{}={}\n", name, value);
  return std::filesystem::path(record_folder) /
         (digest(std::as_bytes(std::span(lines))) + record_extension);
}

/// Looks for the version's line alone, since the rest may be in a syntax that is unknown today.
bool has_later_version(const std::string& text) {
  constexpr std::string_view label = "\nversion:";
  const std::string lines = '\n' + text;
  const std::size_t line = lines.find(label);
  if (line == std::string::npos) return false;
  const std::size_t value = lines.find_first_not_of(" \t\"'", line + label.size());
  double version = 0;
  if (value != std::string::npos)
    std::from_chars(&lines[value], lines.data() + lines.size(), version);
  return version > format_version;
}

Record read_record(const std::filesystem::path& name) {
  const std::optional<CacheEntry> file = read_from_cache(name);
  if (!file) return {};
  if (file->error) return {.error = file->error};
  if (has_later_version(file->contents)) return {.is_newer = true};
  try {
    const YAML::Node record = YAML::Load(file->contents);
    if (!record.IsMap() || !record["version"]) return {.damage = "it has no version"};
    if (record["version"].as<int>() > format_version) return {.is_newer = true};
    if (!record["variants"]) return {.damage = "it has no variants"};
    return {.variants = record["variants"].as<std::vector<std::string>>()};
  } catch (const YAML::Exception& error) {
    return {.damage = fmt::format("line {} cannot be read", error.mark.line + 1)};
  }
}

/// The variants come last and in brackets, so that a record that is cut short is never a valid one.
std::string format_record(const TuningKey& key, const std::vector<std::string>& variants) {
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << format_version << "key" << YAML::BeginMap;
  for (const auto& [name, value] : key) out << name << value;
  out << YAML::EndMap << "variants" << YAML::Flow << YAML::BeginSeq;
  for (const std::string& variant : variants) out << YAML::DoubleQuoted << variant;
  out << YAML::EndSeq << YAML::EndMap;
  return fmt::format("{}\n", out.c_str());
}

bool is_newer_record(const std::filesystem::path& file) {
  return read_record(record_folder / file.filename()).is_newer;
}

}  // namespace

std::vector<std::string> detail::recall_choices(const TuningKey& key) {
  const std::filesystem::path name = file_name(key);
  Record record = read_record(name);
  if (!record.damage.empty()) {
    warn(fmt::format("ignoring the damaged tuning record {}: {}; tuning again replaces it",
                     (cache_folder() / name).string(), record.damage));
  }
  return std::move(record.variants);
}

void detail::remember_choice(const TuningKey& key, const std::string& variant) {
  const std::filesystem::path name = file_name(key);
  Record record = read_record(name);
  if (record.is_newer) {
    return warn(fmt::format(
        "the choice is not stored, since {} is from a newer kiln: set another KILN_CACHE_DIR",
        (cache_folder() / name).string()));
  }
  if (record.error) {
    return warn(fmt::format("the choice is not stored, since {} cannot be read: {}",
                            (cache_folder() / name).string(), record.error.message()));
  }
  std::erase(record.variants, variant);
  record.variants.insert(record.variants.begin(), variant);
  const std::string text = format_record(key, record.variants);
  write_to_cache(name, std::as_bytes(std::span(text)));
  remove_leftovers(record_folder);
}

TuningRecords tuning_records() {
  TuningRecords records{list_cache(record_folder, record_extension)};
  records.newer = std::erase_if(records.files, is_newer_record);
  return records;
}

}  // namespace kiln
