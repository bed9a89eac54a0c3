#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "commands/commands.hpp"
#include "fail.hpp"
#include "harness/devices.hpp"
#include "harness/journal.hpp"
#include "harness/measure.hpp"
#include "harness/score_table.hpp"
#include "harness/sweep.hpp"
#include "io/messages.hpp"
#include "probes.hpp"
#include "report/page_file.hpp"

namespace kiln::cli {
namespace {

/// Bytes a second, by the device's name. Backends that drive the same device share the best rate,
/// so that a slow copy cannot flatter a backend's scores.
std::map<std::string, double> measure_copy_rates(const std::vector<Entrant>& entrants) {
  std::map<std::string, double> rates;
  for (const Entrant& entrant : entrants) {
    if (!entrant.device) continue;
    double& rate = rates[entrant.device->info().name];
    rate = std::max(rate, detail::measure_copy_rate(*entrant.device));
  }
  return rates;
}

class Benchmark {
 public:
  explicit Benchmark(const BenchCases& command)
      : command_(command),
        text_(command.text_path()),
        page_(command.html),
        journal_(command.json, command.resume),
        workload_(command.cases()) {}

  Exit run() {
    const std::vector<Entrant> entrants =
        open_entrants(command_.backends, workload_.widest_dtype());
    const std::map<std::string, double> copy_rates = measure_copy_rates(entrants);
    // One backend at a time: two of them may drive the same GPU.
    for (const Entrant& entrant : entrants) {
      if (entrant.device) {
        measure(*entrant.device, copy_rates.at(entrant.device->info().name));
      } else {
        record_absent(entrant);
      }
    }
    const std::vector<BenchResult> results = journal_.finish();
    page_.save(journal_.document());
    text_.save(summarise_scores(results));
    return std::ranges::any_of(results, is_fault, &Result::verdict) ? Exit::failed : Exit::done;
  }

 private:
  void measure(const Device& device, double copy_rate) {
    const DeviceInfo& info = device.info();
    journal_.add_device(info, copy_rate / 1e9);
    const std::vector<Case>& cases = workload_.on(info);
    const ScoreTable table(cases, workload_.columns);
    std::vector<BenchResult> results(cases.size());
    const FmaRates peak = FmaRates::of(device);
    const auto work = [&](std::size_t i) {
      const std::string_view dtype = cases[i].facts.dtype;
      const Rates rates{copy_rate, gemm_flops(dtype), peak.in(dtype)};
      const auto earlier = journal_.earlier(fingerprint(device, cases[i], command_.plan, rates));
      results[i] = earlier ? *earlier : bench_case(device, cases[i], command_.plan, rates);
      journal_.record(first_row_ + i, results[i]);
    };
    const auto print = [&](std::size_t i) {
      if (i == 0) {
        const std::string flops =
            peak.f64 ? fmt::format(" and peaks at {:.0f} GFLOP/s in f64", *peak.f64 / 1e9) : "";
        text_.write(fmt::format("{} on {}, which copies {:.1f} GB/s{}\n{}", label_of(info),
                                printable(info.name), copy_rate / 1e9, flops, table.heading()));
      }
      text_.write(table.row(results[i]));
      if (!results[i].warning.empty())
        say(fmt::format("warning: {}: {}", cases[i].facts.name, results[i].warning));
    };
    sweep(cases, command_.jobs.value_or(default_jobs(info)), work, print);
    text_.write("\n");
    first_row_ += cases.size();
  }

  void record_absent(const Entrant& entrant) {
    text_.write(printable(fmt::format("skipped {}: {}", entrant.name, entrant.reason)) + "\n\n");
    for (const Case& item : workload_.cases) {
      journal_.record(first_row_++, {{.facts = item.facts,
                                      .backend = entrant.name,
                                      .verdict = Verdict::unavailable,
                                      .reason = entrant.reason}});
    }
  }

  std::optional<double> gemm_flops(std::string_view dtype) const {
    const std::vector<double>& tflops = command_.gemm_tflops;
    if (tflops.empty()) return std::nullopt;
    return 1e12 * (dtype == name_of(DType::f64) ? tflops.front() : tflops.back());
  }

  const BenchCases& command_;
  Output text_;
  PageFile page_;
  Journal journal_;
  Workload workload_;
  std::size_t first_row_ = 0;  ///< Of the backend in hand.
};

}  // namespace

Exit execute(const BenchCases& command) {
  if (command.gemm_tflops.size() > 2) reject("--gemm-tflops: give one rate, or two");
  return Benchmark(command).run();
}

}  // namespace kiln::cli
