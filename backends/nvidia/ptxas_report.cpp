#include "nvidia/ptxas_report.hpp"

#include <algorithm>

#include "runtime/environment.hpp"

namespace kiln::nvidia {
namespace {

/// The largest of the numbers that end just before `label`, which appears once for each function.
std::optional<std::int64_t> most_before(const std::string& log, std::string_view label) {
  std::optional<std::int64_t> most;
  for (std::size_t end = log.find(label, 1); end != std::string::npos;
       end = log.find(label, end + 1)) {
    const std::size_t start = log.find_last_not_of("0123456789", end - 1) + 1;
    if (const auto count = parse_count(log.substr(start, end - start)))
      most = std::max<std::int64_t>(most.value_or(0), *count);
  }
  return most;
}

}  // namespace

Resources read_ptxas_report(const std::string& log) {
  const auto registers = most_before(log, " registers");
  if (!registers) return {};
  return {.registers = registers,
          .spill_bytes = most_before(log, " bytes spill stores"),
          .shared_bytes = most_before(log, " bytes smem").value_or(0),
          .local_bytes = most_before(log, " bytes stack frame")};
}

}  // namespace kiln::nvidia
