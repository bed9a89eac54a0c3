#pragma once

// Each command is a plain struct of its arguments and an `execute` for it. Errors are thrown.

#include <optional>
#include <string>
#include <vector>

#include "io/output.hpp"
#include "kiln/generate.hpp"
#include "ops/operation.hpp"

namespace kiln::cli {

enum class Exit { done = 0, failed = 1, bad_input = 2, unavailable = 3 };

struct ListBackends {
  bool json = false;
  std::string output = "-";
};

struct ShowCache {
  bool json = false;
  std::string output = "-";
};

struct ClearCache {
  bool tuning_records = false;
};

struct ShowReport {
  std::vector<std::string> files;
  std::optional<std::string> baseline;
  std::optional<double> max_slowdown;  ///< In percent.
  std::string html;
  std::string output = "-";
};

struct Compute {
  Computation computation;
  Placement placement;
  std::vector<std::string> outputs{"-"};
};

struct Generate {
  CaseSource cases;
  GenerateOptions options;
  std::string folder;
};

/// Where a command's results go.
struct Outputs {
  std::string json;
  std::string html;  ///< Only `bench` has this.
  std::string output = "-";

  /// Where the text for people goes: nowhere, if the JSON or the page has taken its place.
  std::string text_path() const {
    const bool taken = is_standard_output(json) || is_standard_output(html);
    return taken && is_standard_output(output) ? "/dev/null" : output;
  }
};

/// What `tune`, `explain` and `bench` have in common.
struct SweepOptions : Outputs {
  CaseSource cases;
  PlanOptions plan;
  std::optional<int> jobs;
};

/// `tune` and `explain`, which differ only in their default `Tune`.
struct PlanCases : SweepOptions {
  std::string backend = "auto";
};

struct BenchCases : SweepOptions {
  std::vector<std::string> backends{"auto"};
  std::vector<double> gemm_tflops;  ///< None, one for both types, or f64's and f32's.
  bool resume = false;
};

struct BenchLaunch : Outputs {
  std::vector<std::string> backends{"auto"};
};

Exit execute(const ListBackends& command);
Exit execute(const ShowCache& command);
Exit execute(const ClearCache& command);
Exit execute(const ShowReport& command);
Exit execute(const Compute& command);
Exit execute(const Generate& command);
Exit execute(const PlanCases& command);
Exit execute(const BenchCases& command);
Exit execute(const BenchLaunch& command);

}  // namespace kiln::cli
