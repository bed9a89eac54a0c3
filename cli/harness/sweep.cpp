#include "harness/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "io/messages.hpp"

namespace kiln::cli {

void sweep(std::span<const Case> cases, int jobs, const CaseStep& work, const CaseStep& print) {
  std::mutex mutex;  // Guards these four, and the terminal.
  std::vector<bool> done(cases.size());
  std::size_t started = 0;
  std::size_t printed = 0;
  std::exception_ptr failure;

  const auto update = [&] {
    show_progress("");
    while (printed < cases.size() && done[printed]) print(printed++);
    if (printed == cases.size()) return;
    show_progress(fmt::format("[{}/{}] {}", std::ranges::count(done, true), cases.size(),
                              cases[printed].facts.name));
  };

  const auto take_cases = [&] {
    std::unique_lock lock(mutex);
    try {
      while (!failure && started < cases.size()) {
        const std::size_t index = started++;
        lock.unlock();
        work(index);
        lock.lock();
        done[index] = true;
        update();
      }
    } catch (...) {
      if (!lock) lock.lock();
      if (!failure) failure = std::current_exception();
    }
  };

  update();
  {
    std::vector<std::jthread> threads(std::min<std::size_t>(jobs, cases.size()));
    for (std::jthread& thread : threads) thread = std::jthread(take_cases);
  }
  show_progress("");
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kiln::cli
