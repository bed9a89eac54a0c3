#include "tuning/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace kiln {
namespace {

/// Those that this process may use: an MPI rank is often bound to a few.
std::size_t cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

/// A semaphore that std::scoped_lock can hold.
class Cores {
 public:
  void lock() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return free_ > 0; });
    --free_;
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t free_ = cores();
};

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task,
                  const Checkpoint& checkpoint) {
  static Cores shared_cores;
  std::vector<std::exception_ptr> failures(count);
  std::mutex turn;  // Held through a checkpoint, so that no task slips out as it throws.
  std::size_t next = 0;

  const auto run_next = [&] {
    const std::scoped_lock core(shared_cores);
    std::unique_lock lock(turn);
    if (next == count) return false;
    const std::size_t i = next++;
    lock.unlock();
    try {
      task(i);
    } catch (...) {
      failures[i] = std::current_exception();
    }
    return true;
  };
  const auto pass_checkpoint = [&] {
    const std::scoped_lock lock(turn);
    const std::size_t resume_at = std::exchange(next, count);
    if (resume_at < count && checkpoint) checkpoint();
    next = resume_at;
    return next < count;
  };

  if (pass_checkpoint()) {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min(count, cores()); ++i) {
      helpers.emplace_back([&] {
        while (run_next()) {
        }
      });
    }
    while (run_next() && pass_checkpoint()) {
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace kiln
