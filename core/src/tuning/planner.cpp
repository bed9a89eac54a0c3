#include "tuning/planner.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "tuning/contender.hpp"
#include "tuning/parallel.hpp"
#include "tuning/timer.hpp"
#include "tuning/tuner.hpp"
#include "tuning/variant.hpp"

namespace kiln {
namespace {

using Origin = Explanation::Origin;
using Outcome = Trial::Outcome;

/// Of a contender that is out of the running.
bool broke(const Contender& contender) { return contender.trial().outcome != Outcome::ruled_out; }

class Planner {
 public:
  Planner(const Device& device, const Job& job, const PlanOptions& options)
      : device_(device),
        state_(*state_of(device)),
        job_(job),
        options_(options),
        checkpoint_(options.checkpoint ? options.checkpoint : [] {}),
        catalog_(state_.plugin, state_.target),
        rules_(catalog_.rules(job.problem.operation)),
        ready_(state_.plugin, state_.target, job.problem),
        least_alignment_(job.features.at("element_bytes")) {}

  ~Planner() { has_ended_ = true; }

  Selection select() {
    Contender& winner = choose();
    winner.trial().outcome = Outcome::chosen;
    Explanation explanation{.variant = winner.trial().variant, .origin = origin_};
    explanation.notes = winner.candidate().notes;
    for (const Contender& contender : field_) explanation.trials.push_back(contender.trial());
    log(fmt::format("chose {} ({})", explanation.variant, name_of(origin_)));

    std::optional<Contender> fallback;
    if (start_fallback_for(winner)) {
      fallback = fallback_.get();
      explanation.fallback = fallback->trial().variant;
    }

    const std::scoped_lock lock(state_.quiet);
    return {winner.load(device_), fallback ? std::optional(fallback->load(device_)) : std::nullopt,
            std::move(explanation)};
  }

 private:
  bool takes_any_operands(const Candidate& kernel) const {
    return kernel.alignment <= least_alignment_ && kernel.column_multiple == 1 &&
           !kernel.needs_near_rows;
  }

  /// Whether the contender needs a fallback. If so, one is being made on another thread.
  bool start_fallback_for(const Contender& contender) {
    if (takes_any_operands(contender.candidate())) return false;
    if (!fallback_.valid())
      fallback_ = std::async(std::launch::async, [this] { return make_fallback(); });
    return true;
  }

  Contender make_fallback() {
    Parameters features = job_.features;
    features["alignment"] = least_alignment_;
    std::vector<Contender> reserves = to_contenders(list_variants(rules_, features));
    reserves.emplace_back(Listing{job_.last_resort});
    const auto is_wanted = [this] {
      if (has_ended_) fail(Status::failed, "the planning has ended");
    };
    for (;;) {
      Contender& found = must_have(first_ready(reserves, least_alignment_, is_wanted), reserves);
      if (takes_any_operands(found.candidate())) return std::move(found);
      found.drop(Outcome::ruled_out, "it does not take every size and stride");
    }
  }

  Contender& choose() {
    const std::int64_t alignment = job_.features.at("alignment");
    const bool may_tune = options_.tune == Tune::cached || options_.tune == Tune::fresh;
    field_ = to_contenders(list_variants(rules_, job_.features, options_.variant));

    if (!options_.variant.empty()) {
      origin_ = Origin::pinned;
      const bool has_choice = std::ranges::count_if(field_, &Contender::running) > 1;
      return must_have(
          may_tune && has_choice ? tune(alignment) : first_ready(field_, alignment, checkpoint_),
          field_);
    }

    if (options_.tune == Tune::stored || options_.tune == Tune::cached) {
      origin_ = Origin::stored;
      if (Contender* stored = recall(alignment)) return *stored;
    }
    if (!may_tune) {
      origin_ = Origin::model;
      return or_last_resort(first_ready(field_, alignment, checkpoint_));
    }
    origin_ = Origin::tuned;
    Contender& winner = or_last_resort(tune(alignment));
    checkpoint_();
    if (was_cramped_) {
      warn("the tuned choice is not stored, since the device had too little free memory");
    } else {
      remember_choice(key(), winner.trial().variant);
    }
    winner.save(ready_);
    return winner;
  }

  /// A problem that suits none of the config's candidates still gets a kernel.
  Contender& or_last_resort(Contender* found) {
    if (found == nullptr && std::ranges::none_of(field_, broke)) {
      field_.emplace_back(Listing{job_.last_resort});
      found = first_ready(field_, least_alignment_, checkpoint_);
    }
    return must_have(found, field_);
  }

  void compile(Contender& contender) const {
    contender.compile(state_.plugin, state_.object.get(), state_.target);
  }

  bool prepare(Contender& contender, std::int64_t alignment) {
    if (contender.restore(ready_, alignment)) return true;
    parallel_for(1, [&](std::size_t) {  // For its share of the cores.
      contender.generate(catalog_, job_.problem, alignment);
      if (alignment > least_alignment_) start_fallback_for(contender);
      compile(contender);
    });
    if (contender.running()) contender.save(ready_);
    return contender.running();
  }

  Contender* first_ready(std::vector<Contender>& field, std::int64_t alignment,
                         const Checkpoint& checkpoint) {
    for (Contender& contender : field) {
      if (!contender.running()) continue;
      checkpoint();
      if (prepare(contender, alignment)) return &contender;
    }
    return nullptr;
  }

  /// The latest stored choice that the backend still accepts, put at the head of the field.
  Contender* recall(std::int64_t alignment) {
    for (const std::string& name : recall_choices(key())) {
      checkpoint_();
      try {
        Contender stored(Listing{parse_variant(name)});
        if (!prepare(stored, alignment)) continue;
        std::erase_if(field_, [&](const Contender& c) { return c.trial().variant == name; });
        return &*field_.insert(field_.begin(), std::move(stored));
      } catch (const Error& error) {
        if (error.status() != Status::invalid_argument) throw;
        log(fmt::format("skipping the stored choice {}: {}", name, error.what()));
      }
    }
    return nullptr;
  }

  Contender* tune(std::int64_t alignment) {
    generate_all(field_, catalog_, job_.problem, alignment, checkpoint_);
    parallel_for(field_.size(), [&](std::size_t i) { compile(field_[i]); }, checkpoint_);
    const std::scoped_lock lock(state_.quiet);
    was_cramped_ = is_short_of_memory(device_);
    return race(device_, field_, job_.make_scratch(), checkpoint_);
  }

  TuningKey key() const {
    TuningKey key = job_.key();
    key["operation"] = job_.problem.operation;
    key["backend"] = state_.info.backend;
    key["device"] = state_.info.name;
    key["architecture"] = state_.target.architecture;
    return key;
  }

  static Contender& must_have(Contender* found, const std::vector<Contender>& field) {
    if (found != nullptr) return *found;

    const auto broken = std::ranges::find_if(field, broke);
    const Trial& example = (broken != field.end() ? *broken : field.front()).trial();
    fail(broken != field.end() ? Status::failed : Status::unsupported,
         "none of {} candidates is usable; for one, {}: {}", field.size(), example.variant,
         example.reason);
  }

  const Device& device_;
  detail::DeviceState& state_;
  const Job& job_;
  const PlanOptions& options_;
  Checkpoint checkpoint_;
  Catalog catalog_;
  std::vector<Rule> rules_;
  ReadyKernels ready_;
  std::int64_t least_alignment_;
  std::vector<Contender> field_;
  Origin origin_ = Origin::model;
  bool was_cramped_ = false;  ///< If so, the winner may be a poor one at full size.
  std::atomic<bool> has_ended_ = false;
  std::future<Contender> fallback_;  // Last, since its thread uses the other members.
};

}  // namespace

Selection select_kernels(const Device& device, const Job& job, const PlanOptions& options) {
  return Planner(device, job, options).select();
}

}  // namespace kiln
