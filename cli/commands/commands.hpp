#pragma once

// Each command is a plain struct of its arguments and an `execute` for it. Errors are thrown.

#include <optional>
#include <string>
#include <vector>

#include "harness/cases.hpp"
#include "io/output.hpp"
#include "kiln/generate.hpp"

namespace kiln::cli {

enum class Exit { done = 0, failed = 1, bad_input = 2, unavailable = 3 };

struct ListBackends {
  bool json = false;
  std::string output = "-";
};

struct ShowCache {
  bool json = false;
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

struct RunMatmul {
  std::vector<std::string> files;  ///< A, B, A2, B2, ...
  std::string c;
  CaseSpec product;  ///< Only the type and the scalars.
  std::string backend = "auto";
  PlanOptions plan;
  std::string output = "-";
};

struct GenMatmul {
  CaseOptions cases;
  GenerateOptions generate;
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
  CaseOptions cases;
  PlanOptions plan;
  std::optional<int> jobs;
};

/// Also `explain`, which differs only in its default `Tune`.
struct TuneMatmul : SweepOptions {
  std::string backend = "auto";
};

struct BenchMatmul : SweepOptions {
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
Exit execute(const RunMatmul& command);
Exit execute(const GenMatmul& command);
Exit execute(const TuneMatmul& command);
Exit execute(const BenchMatmul& command);
Exit execute(const BenchLaunch& command);

}  // namespace kiln::cli
