#pragma once

#include <string_view>

#include "fail.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln {

/// Refuses a problem of another operation, or one whose record is of a later version. So that old
/// plugins keep serving what they can, write the lowest version that expresses a problem.
template <class Record>
Record record_of(const Problem& problem, std::string_view operation) {
  if (problem.operation != operation)
    refuse("it computes {}, not {}", operation, problem.operation);
  Record record;
  wire::decode(problem.record, record);
  if (record.version > Record::current_version) {
    refuse("it reads version {} of a {} record, not {}: update the plugin", Record::current_version,
           operation, record.version);
  }
  return record;
}

}  // namespace kiln
