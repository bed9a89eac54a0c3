#include "harness/journal.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "fail.hpp"
#include "harness/devices.hpp"
#include "io/claims.hpp"
#include "json/reports.hpp"

namespace kiln::cli {

Journal::Journal(const std::string& path, bool resume) {
  if (!path.empty()) output_.emplace(path, Contents::results);
  if (!resume) return;
  if (!output_ || !output_->is_file()) {
    reject("--resume needs --json with the file to resume from");
  }
  allow_reading(path);
  if (std::filesystem::exists(path)) earlier_ = read_ok_results(path);
}

void Journal::add_device(const DeviceInfo& device, double copy_gb_s) {
  drivers_[label_of(device)] = device.driver;
  if (!device_.empty()) return;
  device_ = device.name;
  copy_gb_s_ = copy_gb_s;
}

std::optional<BenchResult> Journal::earlier(const std::string& fingerprint) const {
  const auto found = std::ranges::find(earlier_, fingerprint, &BenchResult::fingerprint);
  if (found == earlier_.end()) return std::nullopt;
  return *found;
}

void Journal::record(std::size_t row, const BenchResult& result) {
  const std::lock_guard lock(mutex_);
  rows_.emplace(row, result);
  // A case that never reached a device is no reason to replace the file.
  if (output_ && output_->is_file() && result.verdict != Verdict::unavailable) {
    output_->save(document());
  }
}

std::vector<BenchResult> Journal::finish() {
  if (output_) output_->save(document());
  std::vector<BenchResult> results;
  results.reserve(rows_.size());
  for (const auto& [row, result] : rows_) results.push_back(result);
  return results;
}

/// This run's results, then the earlier ones that it has not reached or did not ask for.
std::string Journal::document() const {
  BenchReport report{.device = device_, .copy_gb_s = copy_gb_s_, .drivers = drivers_};
  std::set<std::string_view> listed;
  for (const auto& [row, result] : rows_) {
    report.results.push_back(result);
    listed.insert(result.fingerprint);
  }
  for (const BenchResult& result : earlier_) {
    if (!listed.contains(result.fingerprint)) report.results.push_back(result);
  }
  return bench_json(report);
}

}  // namespace kiln::cli
