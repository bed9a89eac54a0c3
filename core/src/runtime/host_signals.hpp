#pragma once

#include <csignal>

namespace kiln {

/// Puts the host program's signal handlers back at the end of a scope. A driver that compiles with
/// LLVM replaces fifteen of them, and drops SIGUSR1, with which Slurm asks for a checkpoint. Scopes
/// on several threads may overlap.
class HostSignals {
 public:
  HostSignals();
  HostSignals(const HostSignals&) = delete;
  HostSignals& operator=(const HostSignals&) = delete;
  ~HostSignals();

 private:
  sigset_t mask_{};
  stack_t stack_{};
};

}  // namespace kiln
