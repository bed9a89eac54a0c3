#include "cpu/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cfenv>
#include <exception>
#include <memory>
#include <mutex>

namespace kiln::cpu {
namespace {

/// How many forks lie between the plugin's loading and this process.
int generation = 0;
[[maybe_unused]] const int forks_are_counted =
    pthread_atfork(nullptr, nullptr, [] { ++generation; });

/// A host may round otherwise, flush subnormal numbers or trap, and only on some of its threads.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&hosts_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&hosts_); }

 private:
  std::fenv_t hosts_{};
};

}  // namespace

class Threads::Pool : public boost::asio::thread_pool {
 public:
  using thread_pool::thread_pool;

  /// If so it has no threads, its locks may be held, and it can only be left alone.
  bool is_inherited() const { return generation_ != generation; }

 private:
  int generation_ = generation;
};

/// A helper that wakes too late finds no items left, and never looks at the caller's `work`.
class Threads::Job : public std::enable_shared_from_this<Job> {
 public:
  Job(std::uint32_t items, int threads, const Work& work)
      : items_(items), threads_(threads), work_(work), unfinished_(items) {}

  /// As thread `number`. Each wakes two more, so that none spends long on that.
  void join(Pool& pool, int number) {
    const DefaultArithmetic arithmetic;
    attempt([&] {
      for (const int next : {2 * number + 1, 2 * number + 2}) {
        if (next < threads_ && next_ < items_)
          post(pool, [job = shared_from_this(), &pool, next] { job->join(pool, next); });
      }
    });
    for (std::uint32_t first = next_; first < items_;) {
      // Long runs stream well, and short ones at the end let all finish together.
      const std::uint32_t count = std::max((items_ - first) / (2 * threads_), 1U);
      if (!next_.compare_exchange_weak(first, first + count)) continue;
      attempt([&] { work_(first, first + count); });
      if (unfinished_.fetch_sub(count) == count) unfinished_.notify_one();
      first = next_;
    }
  }

  void finish() {
    while (const std::uint32_t left = unfinished_) unfinished_.wait(left);
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void attempt(const auto& step) {
    try {
      step();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
  }

  std::uint32_t items_;
  int threads_;
  const Work& work_;
  std::atomic<std::uint32_t> next_ = 0;
  std::atomic<std::uint32_t> unfinished_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

Threads::~Threads() {
  if (const Pool* own = pool_; own != nullptr && !own->is_inherited()) delete own;
}

Threads::Pool& Threads::pool() {
  Pool* known = pool_;
  if (known != nullptr && !known->is_inherited()) return *known;
  auto made = std::make_unique<Pool>(count_ - 1);
  return pool_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

void Threads::share(std::uint32_t items, const Work& work) {
  const auto threads = static_cast<int>(std::min<std::uint32_t>(items, count_));
  if (threads <= 1) {
    const DefaultArithmetic arithmetic;
    return work(0, items);
  }
  const auto job = std::make_shared<Job>(items, threads, work);
  job->join(pool(), 0);
  job->finish();
}

}  // namespace kiln::cpu
