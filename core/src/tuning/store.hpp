#pragma once

#include <filesystem>
#include <vector>

#include "kiln/choices.hpp"

namespace kiln {

using detail::recall_choices;
using detail::remember_choice;
using detail::TuningKey;

struct TuningRecords {
  std::vector<std::filesystem::path> files;
  std::size_t newer = 0;  ///< Of a newer kiln, which this one must leave alone. Not among `files`.
};
TuningRecords tuning_records();

}  // namespace kiln
