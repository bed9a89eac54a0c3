#include "nvidia/ptxas_report.hpp"

namespace kiln::nvidia {
namespace {

/// The number that ends just before `label`.
std::optional<std::int64_t> number_before(const std::string& log, std::string_view label) {
  const std::size_t end = log.find(label);
  if (end == std::string::npos || end == 0) return std::nullopt;
  const std::size_t start = log.find_last_not_of("0123456789", end - 1) + 1;
  return start < end ? std::optional(std::stoll(log.substr(start, end - start))) : std::nullopt;
}

}  // namespace

Resources read_ptxas_report(const std::string& log) {
  return {.registers = number_before(log, " registers"),
          .spill_bytes = number_before(log, " bytes spill stores"),
          .shared_bytes = number_before(log, " bytes smem").value_or(0)};
}

}  // namespace kiln::nvidia
