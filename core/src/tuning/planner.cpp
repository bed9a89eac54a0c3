#include "tuning/planner.hpp"

#include <algorithm>
#include <future>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "tuning/contender.hpp"
#include "tuning/parallel.hpp"
#include "tuning/tuner.hpp"
#include "tuning/variant.hpp"

namespace kiln {
namespace {

using Origin = Explanation::Origin;
using Outcome = Trial::Outcome;

class Planner {
 public:
  Planner(const Device& device, const Job& job, const PlanOptions& options)
      : device_(device),
        state_(*state_of(device)),
        job_(job),
        options_(options),
        catalog_(state_.plugin, state_.target),
        rules_(catalog_.rules(job.problem.operation)) {}

  Selection select() {
    // Generating takes most of a cached plan's time, so the likely fallback is made meanwhile.
    const std::int64_t least = job_.features.at("element_bytes");
    std::vector<Contender> reserves = list_reserves(least);
    auto ahead = std::async(std::launch::async, [&] {
      std::ranges::find_if(reserves, &Contender::running)->generate(catalog_, job_.problem, least);
    });
    Contender& winner = choose();
    ahead.get();

    winner.trial().outcome = Outcome::chosen;
    Explanation explanation{.variant = winner.trial().variant, .origin = origin_};
    for (const Contender& contender : field_) explanation.trials.push_back(contender.trial());
    log(fmt::format("chose {} ({})", explanation.variant, name_of(origin_)));

    const Contender* fallback = nullptr;
    if (winner.candidate().alignment > least || winner.candidate().column_multiple > 1) {
      fallback = &must_have(first_ready(reserves, least), reserves);
      explanation.fallback = fallback->trial().variant;
    }

    const std::scoped_lock lock(state_.quiet);
    return {winner.load(device_),
            fallback != nullptr ? std::optional(fallback->load(device_)) : std::nullopt,
            std::move(explanation)};
  }

 private:
  std::vector<Contender> list_reserves(std::int64_t alignment) const {
    Parameters features = job_.features;
    features["alignment"] = alignment;
    std::vector<Listing> listings = list_variants(rules_, features);
    listings.push_back({job_.last_resort});
    return to_contenders(std::move(listings));
  }

  Contender& choose() {
    const std::int64_t alignment = job_.features.at("alignment");
    const bool may_tune = options_.tune == Tune::cached || options_.tune == Tune::fresh;
    field_ = to_contenders(list_variants(rules_, job_.features, options_.variant));

    if (!options_.variant.empty()) {
      origin_ = Origin::pinned;
      const bool has_choice = std::ranges::count_if(field_, &Contender::running) > 1;
      return must_have(may_tune && has_choice ? tune(alignment) : first_ready(field_, alignment),
                       field_);
    }

    if (options_.tune == Tune::stored || options_.tune == Tune::cached) {
      origin_ = Origin::stored;
      if (Contender* stored = recall(alignment)) return *stored;
    }
    if (!may_tune) {
      origin_ = Origin::model;
      return must_have(first_ready(field_, alignment), field_);
    }
    origin_ = Origin::tuned;
    Contender& winner = must_have(tune(alignment), field_);
    remember_choice(key(), winner.trial().variant);
    return winner;
  }

  void compile(Contender& contender) const {
    contender.compile(state_.plugin, state_.object.get(), state_.target);
  }

  bool prepare(Contender& contender, std::int64_t alignment) const {
    if (!contender.running()) return false;
    parallel_for(1, [&](std::size_t) {  // For its share of the cores.
      contender.generate(catalog_, job_.problem, alignment);
      compile(contender);
    });
    return contender.running();
  }

  Contender* first_ready(std::vector<Contender>& field, std::int64_t alignment) const {
    for (Contender& contender : field) {
      if (prepare(contender, alignment)) return &contender;
    }
    return nullptr;
  }

  /// The latest stored choice that the backend still accepts, put at the head of the field.
  Contender* recall(std::int64_t alignment) {
    for (const std::string& name : recall_choices(key())) {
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
    generate_all(field_, catalog_, job_.problem, alignment);
    parallel_for(field_.size(), [&](std::size_t i) { compile(field_[i]); });
    const std::scoped_lock lock(state_.quiet);
    return race(device_, field_, *job_.make_scratch());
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
    const auto broke = [](const Contender& c) { return c.trial().outcome != Outcome::ruled_out; };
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
  Catalog catalog_;
  std::vector<Rule> rules_;
  std::vector<Contender> field_;
  Origin origin_ = Origin::model;
};

}  // namespace

Selection select_kernels(const Device& device, const Job& job, const PlanOptions& options) {
  return Planner(device, job, options).select();
}

}  // namespace kiln
