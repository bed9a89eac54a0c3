#include "ops/parameters.hpp"

#include <algorithm>
#include <bit>

#include "fail.hpp"
#include "suggest.hpp"

namespace kiln {

void reject_parameter(const std::string& name, std::int64_t value, std::string_view must) {
  throw ParameterError(name, fmt::format("parameter '{}' is {}, but {}", name, value, must));
}

std::optional<int> ParameterReader::find(const std::string& name, int least, int most) {
  known_.push_back(name);
  const auto found = given_.find(name);
  if (found == given_.end()) return std::nullopt;
  if (found->second < least || found->second > most) {
    reject_parameter(name, found->second, fmt::format("must be from {} to {}", least, most));
  }
  return static_cast<int>(found->second);
}

int ParameterReader::power_of_two(const std::string& name, int otherwise, int most) {
  const int value = get(name, otherwise, 1, most);
  if (!std::has_single_bit(static_cast<unsigned>(value))) {
    reject_parameter(name, value, "must be a power of two");
  }
  return value;
}

void ParameterReader::finish() const {
  for (const auto& [name, value] : given_) {
    if (std::ranges::find(known_, name) == known_.end()) {
      throw ParameterError(name,
                           fmt::format("unknown parameter '{}': {}", name, suggest(name, known_)));
    }
  }
}

}  // namespace kiln
