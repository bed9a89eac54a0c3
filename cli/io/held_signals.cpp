// Blocking the signals would not do: they would go to a driver's threads instead.
#include "io/held_signals.hpp"

#include <atomic>

namespace kiln::cli {
namespace {

std::recursive_mutex turns;
std::atomic<int> holders = 0;
std::atomic<int> waiting_signal = 0;

void raise_waiting_signal() {
  if (const int signal = waiting_signal.exchange(0); signal != 0) std::raise(signal);
}

void note_signal(int signal) {
  waiting_signal = signal;
  if (holders == 0) raise_waiting_signal();  // The hold ended while this thread was on its way.
}

}  // namespace

HeldSignals::HeldSignals() : turn_(turns) {
  ++holders;
  struct sigaction hold{};
  hold.sa_handler = note_signal;
  hold.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &before_[i]);
    // One that is ignored, as under nohup, must not take the place of one that waits.
    if (before_[i].sa_handler != SIG_IGN) sigaction(signals[i], &hold, nullptr);
  }
}

HeldSignals::~HeldSignals() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
  if (--holders == 0) raise_waiting_signal();
}

}  // namespace kiln::cli
