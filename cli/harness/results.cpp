#include "harness/results.hpp"

#include <array>

namespace kiln::cli {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"ok", "wrong", "failed", "unsupported", "unavailable"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace kiln::cli
