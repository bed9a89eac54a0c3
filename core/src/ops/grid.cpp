#include "ops/grid.hpp"

#include <algorithm>
#include <limits>

#include "fail.hpp"

namespace kiln {

void limit_residents(Candidate& candidate, const Target& target, int blocks) {
  std::int64_t& bytes = candidate.layout.at("shared_bytes");
  const int too_much_for_more = target.processor_shared_bytes / (blocks + 1);
  bytes = std::max<std::int64_t>(bytes, std::min(too_much_for_more, target.max_shared_bytes));
}

LaunchConfig launch_config(const Target& target, const Parameters& layout, std::int64_t blocks) {
  constexpr std::int64_t max_blocks = std::numeric_limits<std::int32_t>::max();
  if (blocks > max_blocks) refuse("it needs {} blocks, and the limit is {}", blocks, max_blocks);
  const auto narrow = [](std::int64_t value) { return static_cast<std::uint32_t>(value); };
  return LaunchConfig(Blocks{{narrow(blocks)}}, {narrow(layout.at("threads"))})
      .with_shared_bytes(narrow(layout.at("shared_bytes")))
      .with_dependent_launch(target.dependent_launch);
}

}  // namespace kiln
