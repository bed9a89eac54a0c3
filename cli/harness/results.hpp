#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/cases.hpp"
#include "kiln/plan.hpp"
#include "probes.hpp"

namespace kiln::cli {

using detail::LaunchCost;

enum class Verdict { ok, wrong, failed, unsupported, unavailable };

std::string_view name_of(Verdict verdict);

/// Whether the command must exit with a failure.
constexpr bool is_fault(Verdict verdict) {
  return verdict == Verdict::wrong || verdict == Verdict::failed;
}

/// What became of one case on one backend.
struct Result {
  CaseFacts facts;
  std::string backend;
  std::string device;
  Verdict verdict = Verdict::ok;
  std::string reason;  ///< Why it is not `ok`.
  std::optional<double> plan_s;
};

struct Timing {
  double time_us = 0;
  double spread = 0;
  double floor_us = 0;
  double error = 0;

  double score() const { return floor_us / time_us; }
};

struct TuneResult : Result {
  std::size_t alignment = 0;
  std::optional<Explanation> explanation;
  /// These two are there if its floor was asked for.
  std::optional<Measurement> measured;
  std::optional<Timing> timing;
};

struct BenchResult : Result {
  /// A hash of all that was asked for, by which a resumed run knows the case again.
  std::string fingerprint;
  std::string variant;
  std::optional<Timing> timing;
  std::string warning;  ///< About a candidate that broke while the variant was being chosen.
};

struct BenchReport {
  std::string device;  ///< The first backend's, as is the rate.
  double copy_gb_s = 0;
  std::vector<BenchResult> results;
  std::map<std::string, std::string> drivers;  ///< Their versions, by backend.
};

/// One way to launch, on a backend or by its driver's own call.
struct LaunchResult {
  std::string name;
  std::string backend;
  std::string device;
  std::optional<LaunchCost::Time> time;
  std::string reason;  ///< Why the backend is unavailable, if there is no time.
};

struct LaunchReport {
  std::string device;  ///< The first backend's.
  std::map<std::string, std::string> drivers;
  std::vector<LaunchResult> results;
};

}  // namespace kiln::cli
