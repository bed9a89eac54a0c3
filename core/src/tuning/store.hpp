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

/// Without those of a newer kiln, which this one must leave alone.
std::vector<std::filesystem::path> tuning_records();
std::size_t count_newer_records();

}  // namespace kiln
