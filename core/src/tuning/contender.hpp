#pragma once

#include <functional>

#include "kiln/plan.hpp"
#include "tuning/binary_cache.hpp"
#include "tuning/catalog.hpp"
#include "tuning/parallel.hpp"
#include "tuning/program.hpp"

namespace kiln {

/// A variant on its way from a config to a device, with the record of how far it came.
/// Each step does nothing once an earlier one has put it out of the running.
class Contender {
 public:
  explicit Contender(Listing listing);

  bool running() const;
  Trial& trial() { return trial_; }
  const Trial& trial() const { return trial_; }
  const Candidate& candidate() const { return candidate_; }
  const backend::Binary& binary() const { return binary_; }

  /// Also rules out a kernel that needs more than `alignment`.
  void generate(const Catalog& catalog, const Problem& problem, std::int64_t alignment);
  void compile(const Plugin& plugin, kiln_abi_object* device, const Target& target);
  /// Takes the place of both, if the cache has the kernel.
  bool restore(const ReadyKernels& cache, std::int64_t alignment);
  void save(const ReadyKernels& cache) const { cache.keep(trial_.variant, {candidate_, binary_}); }
  Program load(const Device& device) const;

  /// Runs a step, and records a refusal or a failure. Any other error is not this variant's.
  void attempt(const std::function<void()>& step);
  void drop(Trial::Outcome outcome, std::string reason);

 private:
  void set_binary(backend::Binary binary);

  Listing listing_;
  Trial trial_;
  Candidate candidate_;
  backend::Binary binary_;
};

std::vector<Contender> to_contenders(std::vector<Listing> listings);

/// Generates all, in parallel. Parameters that have no effect on a problem make twins: of those,
/// only the first stays in the running.
void generate_all(std::vector<Contender>& field, const Catalog& catalog, const Problem& problem,
                  std::int64_t alignment, const Checkpoint& checkpoint = {});

}  // namespace kiln
