// The tuning store, for kiln's own front ends. This is not public, and kiln.hpp leaves it out.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kiln/export.hpp"

namespace kiln::detail {

/// All that a tuned choice depends on.
using TuningKey = std::map<std::string, std::string>;

/// The variants that have won under this key, the latest first.
KILN_API std::vector<std::string> recall_choices(const TuningKey& key);
/// Earlier winners stay behind the new one, since another version of a plugin may need them.
KILN_API void remember_choice(const TuningKey& key, const std::string& variant);

}  // namespace kiln::detail
