#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/sdk/generator.hpp"

namespace kiln {

/// Says "parameter 'name' is `value`, but " and then `must`.
[[noreturn]] void reject_parameter(const std::string& name, std::int64_t value,
                                   std::string_view must);

/// Reads a family's parameters, and checks their ranges and their names.
class ParameterReader {
 public:
  explicit ParameterReader(const Parameters& given) : given_(given) {}

  std::optional<int> find(const std::string& name, int least, int most);
  int get(const std::string& name, int otherwise, int least, int most) {
    return find(name, least, most).value_or(otherwise);
  }
  int power_of_two(const std::string& name, int otherwise, int most);
  bool flag(const std::string& name, bool otherwise) {
    return get(name, otherwise ? 1 : 0, 0, 1) == 1;
  }

  /// Rejects any parameter that was given but not read.
  void finish() const;

 private:
  const Parameters& given_;
  std::vector<std::string> known_;
};

}  // namespace kiln
