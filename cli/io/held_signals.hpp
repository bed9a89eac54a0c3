#pragma once

#include <array>
#include <csignal>
#include <mutex>

namespace kiln::cli {

/// While one lives, a signal that would end the command waits. Threads take turns to have one.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  static constexpr std::array signals{SIGHUP, SIGINT, SIGPIPE, SIGTERM};

  std::scoped_lock<std::recursive_mutex> turn_;
  std::array<struct sigaction, signals.size()> before_{};
};

}  // namespace kiln::cli
