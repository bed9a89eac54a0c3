#pragma once

#include <optional>
#include <string>

#include "io/output.hpp"

namespace kiln::cli {

/// The page of a `bench` command's `--html`. With an empty path nothing is saved.
class PageFile {
 public:
  explicit PageFile(const std::string& path);

  /// The page is made from the run's JSON, so it is the one that `kiln report` would make.
  void save(const std::string& json);

 private:
  std::optional<Output> output_;
};

}  // namespace kiln::cli
