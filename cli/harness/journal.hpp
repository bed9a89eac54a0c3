#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/results.hpp"
#include "io/output.hpp"
#include "kiln/device.hpp"

namespace kiln::cli {

/// A benchmark's results, kept in a JSON file as they come so that a run can be cut short and
/// resumed. Threads can share it.
class Journal {
 public:
  /// With an empty `path` nothing is saved. With `resume`, the file's `ok` results are kept.
  Journal(const std::string& path, bool resume);

  /// The first device is the one that the report names. Each adds its driver's version.
  void add_device(const DeviceInfo& device, double copy_gb_s);

  /// The result that an earlier run left for a case.
  std::optional<BenchResult> earlier(const std::string& fingerprint) const;

  /// Results are listed by `row`, whatever the order in which they come.
  void record(std::size_t row, const BenchResult& result);

  /// Completes the file, and returns this run's results.
  std::vector<BenchResult> finish();

  /// The JSON. Not for use while another thread records.
  std::string document() const;

 private:
  std::optional<Output> output_;
  std::string device_;
  double copy_gb_s_ = 0;
  std::map<std::string, std::string> drivers_;
  std::vector<BenchResult> earlier_;
  std::mutex mutex_;
  std::map<std::size_t, BenchResult> rows_;
};

}  // namespace kiln::cli
