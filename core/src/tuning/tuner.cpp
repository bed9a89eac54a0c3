#include "tuning/tuner.hpp"

#include <algorithm>

#include "fail.hpp"
#include "tuning/timer.hpp"

namespace kiln {
namespace {

// A short heat finds those near the best, and a longer final tells them apart. Starting a sample
// costs about 10 us, so only samples of equal length compare.
constexpr Effort heat{.samples = 3, .seconds_each = 0.7e-3};
constexpr Effort final_round{.samples = 3, .seconds_each = 3e-3};
constexpr double final_margin = 1.03;
constexpr std::size_t max_finalists = 4;

struct Runner {
  Contender* contender;
  std::vector<Launch> rotation;
  double seconds = 0;
};

std::vector<Launch> bind_all(const Device& device, const Program& program, const Scratch& scratch) {
  std::vector<Launch> rotation;
  for (const std::vector<View>& arrays : scratch.sets) {
    const auto launch = std::make_shared<detail::LaunchState>(state_of(device));
    program.bind(arrays, *launch, scratch.scalars);
    rotation.emplace_back(launch);
  }
  return rotation;
}

}  // namespace

Contender* race(const Device& device, std::vector<Contender>& field, const Scratch& scratch,
                const Checkpoint& checkpoint) {
  std::vector<Runner> finalists;
  const auto time = [&](Runner& runner, Effort effort) {
    runner.seconds = time_launches(device, runner.rotation, effort).seconds;
    runner.contender->trial().seconds = runner.seconds;
    runner.contender->trial().outcome = Trial::Outcome::slower;
  };

  for (Contender& contender : field) {
    checkpoint();
    contender.attempt([&] {
      Runner runner{&contender, bind_all(device, contender.load(device), scratch)};
      const double error = scratch.check(runner.rotation.front());
      if (error > 1) {
        return contender.drop(Trial::Outcome::wrong,
                              fmt::format("its error is {:.3g} times the bound", error));
      }
      time(runner, heat);
      finalists.push_back(std::move(runner));
      std::ranges::stable_sort(finalists, {}, &Runner::seconds);
      while (finalists.size() > max_finalists ||
             finalists.back().seconds > final_margin * finalists.front().seconds) {
        finalists.pop_back();
      }
    });
  }

  if (finalists.empty()) return nullptr;
  if (finalists.size() > 1) {
    for (Runner& runner : finalists) {
      checkpoint();
      time(runner, final_round);
    }
  }
  return std::ranges::min_element(finalists, {}, &Runner::seconds)->contender;
}

}  // namespace kiln
