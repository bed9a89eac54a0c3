#pragma once

#include <optional>
#include <string>

#include "harness/cases.hpp"
#include "harness/results.hpp"
#include "kiln/device.hpp"

namespace kiln::cli {

/// As `--tune` takes it.
const char* tune_name(Tune tune);

/// The rates that bound a case's time from below.
struct Rates {
  double copy_bytes = 0;             ///< Read plus written, a second.
  std::optional<double> gemm_flops;  ///< Of a large dense product in the case's type.
  std::optional<double> fma_flops;   ///< A CPU's measured peak, which stands in for that.
};

/// A device's `Rates::fma_flops` for each type.
struct FmaRates {
  std::optional<double> f64;
  std::optional<double> f32;

  static FmaRates of(const Device& device);
  /// The arithmetic of the narrower types is in f32.
  std::optional<double> in(std::string_view dtype) const {
    return dtype == name_of(DType::f64) ? f64 : f32;
  }
};

// In what follows, a case's own size stands in for that of `options`. What goes wrong with one case
// becomes its verdict. Only bad input, which would spoil the other cases too, is thrown.

/// Plans a case. Its verdict is that of its worst candidate. With rates, also times the choice.
TuneResult tune_case(const Device& device, const Case& item, const PlanOptions& options,
                     const std::optional<Rates>& rates);

/// Plans a case, then checks and times the chosen kernel afresh.
BenchResult bench_case(const Device& device, const Case& item, const PlanOptions& options,
                       const Rates& rates);

/// The `BenchResult::fingerprint` that `bench_case` would give.
std::string fingerprint(const Device& device, const Case& item, const PlanOptions& options,
                        const Rates& rates);

}  // namespace kiln::cli
