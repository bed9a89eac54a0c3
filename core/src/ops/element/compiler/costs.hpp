// What the scheduler expects its choices to cost, for one element. The unit is one access to shared
// memory, which is also about what a well-ordered access to global memory costs its L1 cache.
#pragma once

#include <map>
#include <tuple>

#include "ops/element/compiler/schedule.hpp"

namespace kiln::element::compiler {

/// A stage's cost if latency is hidden, and the threads with which an element helps to hide it.
struct Effort {
  double cost;
  double threads;
  int teams;
  int granule;
};

class Costs {
 public:
  Costs(const Steps& steps, const Options& options, const std::optional<Core>& core);

  /// `accesses` fetch what earlier stages computed, and let them leave it in shared memory.
  Effort of_stage(const Stage& stage, double accesses);
  /// For stages that hold at most `footprint` points in shared memory.
  double of_all(std::span<const Effort> stages, int footprint) const;
  /// What a step adds to a good schedule, by which unfinished ones are compared.
  double least(const Step& step) const;

 private:
  double of_access(const Step& step, const Arrangement& arrangement);
  double of_work(const Step& step, const Arrangement& arrangement) const;
  int values_held(const Indices& strand, const Arrangement& arrangement) const;
  double lines_at_once(const Step& product, const Arrangement& arrangement) const;
  double threads_per_element(const Arrangement& arrangement) const;

  const Steps& steps_;
  const Options& options_;
  const std::optional<Core>& core_;
  std::vector<ArrayPort> arrays_;
  Group group_;
  int largest_field_ = 1;
  int most_lines_ = 1;
  std::map<int, int> uses_of_matrix_;
  std::map<std::tuple<Arrangement, int, int>, double> scatter_;  ///< By points and array too.
};

}  // namespace kiln::element::compiler
