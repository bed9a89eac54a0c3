#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kiln {

/// All that a tuned choice depends on.
using TuningKey = std::map<std::string, std::string>;

/// The variants that have won under this key, the latest first.
std::vector<std::string> recall_choices(const TuningKey& key);
/// Earlier winners stay behind the new one, since another version of a plugin may need them.
void remember_choice(const TuningKey& key, const std::string& variant);

struct TuningRecords {
  std::vector<std::filesystem::path> files;
  std::size_t newer = 0;  ///< Of a newer kiln, which this one must leave alone. Not among `files`.
};
TuningRecords tuning_records();

}  // namespace kiln
