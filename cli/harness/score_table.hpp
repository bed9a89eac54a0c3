#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "harness/results.hpp"

namespace kiln::cli {

/// Formats `bench`'s table a row at a time.
class ScoreTable {
 public:
  ScoreTable(std::span<const Case> cases, std::span<const FieldColumn> columns);

  std::string heading() const;
  std::string row(const BenchResult& result) const;

 private:
  std::span<const FieldColumn> columns_;
  std::size_t name_width_ = 4;
};

/// The geometric mean and the worst of the scores, for each backend and type.
std::string summarise_scores(std::span<const BenchResult> results);

}  // namespace kiln::cli
