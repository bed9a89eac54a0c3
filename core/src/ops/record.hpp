#pragma once

#include <string_view>

#include "fail.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln {

/// Refuses a problem of another operation.
template <class Record>
Record record_of(const Problem& problem, std::string_view operation) {
  if (problem.operation != operation)
    refuse("it computes {}, not {}", operation, problem.operation);
  Record record;
  wire::decode(problem.record, record);
  return record;
}

}  // namespace kiln
