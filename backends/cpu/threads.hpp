#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace kiln::cpu {

/// A device's threads: the caller, and a pool of helpers that sleep between launches.
///
/// The caller starts on the work at once, and each helper takes a share when it wakes. So nobody
/// waits for a thread that has no core, as at OpenMP's barrier, and a child of `fork` simply starts
/// a new pool, where GCC's OpenMP would hang.
class Threads {
 public:
  using Work = std::function<void(std::uint32_t first, std::uint32_t end)>;

  explicit Threads(int count) : count_(count) {}
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  int count() const { return count_; }

  /// Covers 0 to before `items` with calls of `work`, in the default floating-point environment.
  /// Any number of threads may call this at once.
  void share(std::uint32_t items, const Work& work);

 private:
  class Pool;
  class Job;

  Pool& pool();

  int count_;
  std::atomic<Pool*> pool_ = nullptr;
};

}  // namespace kiln::cpu
