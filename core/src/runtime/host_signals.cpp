#include "runtime/host_signals.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "runtime/environment.hpp"

namespace kiln {
namespace {

using SignalAction = struct sigaction;

std::mutex signals_mutex;
int open_scopes = 0;
std::array<SignalAction, NSIG> host_actions;  // As they were before the first of the open scopes.

[[maybe_unused]] const int scopes_end_at_fork =
    pthread_atfork([] { signals_mutex.lock(); }, [] { signals_mutex.unlock(); },
                   [] {
                     open_scopes = 0;
                     signals_mutex.unlock();
                   });

/// Null for SIG_DFL and SIG_IGN.
const link_map* library_of(const SignalAction& action) {
  Dl_info symbol{};
  void* library = nullptr;
  dladdr1(reinterpret_cast<void*>(action.sa_handler), &symbol, &library, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(library);
}

/// Another thread of the host may set a handler meanwhile. That lies in the program itself, or in a
/// library that had a handler before, as Python has for SIGINT.
bool is_from_host(const SignalAction& action) {
  const link_map* library = library_of(action);
  return library == nullptr || library->l_name[0] == '\0' ||
         std::ranges::count(host_actions, library, library_of) > 0;
}

/// PoCL's handler skips every integer division by zero in the process, which a user may ask for.
bool is_wanted(int signal) { return signal == SIGFPE && environment("POCL_SIGFPE_HANDLER") == "1"; }

}  // namespace

HostSignals::HostSignals() {
  sigset_t held{};
  sigemptyset(&held);
  sigaddset(&held, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &held, &mask_);
  sigaltstack(nullptr, &stack_);

  const std::scoped_lock lock(signals_mutex);
  if (open_scopes++ > 0) return;
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &host_actions[signal]);
}

HostSignals::~HostSignals() {
  std::unique_lock lock(signals_mutex);
  --open_scopes;
  for (int signal = 1; signal < NSIG; ++signal) {
    SignalAction now{};
    sigaction(signal, nullptr, &now);
    if (now.sa_handler == host_actions[signal].sa_handler || is_wanted(signal)) continue;
    if (is_from_host(now)) {
      host_actions[signal] = now;
    } else {
      sigaction(signal, &host_actions[signal], nullptr);
    }
  }
  lock.unlock();
  sigaltstack(&stack_, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

}  // namespace kiln
