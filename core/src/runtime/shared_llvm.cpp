#include "runtime/shared_llvm.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>

#include "fail.hpp"

namespace kiln {
namespace {

/// The file of a shared LLVM that this process has loaded, or nothing.
std::string loaded_llvm() {
  std::string file;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        if (std::string_view(library->dlpi_name).find("/libLLVM") == std::string::npos) return 0;
        *static_cast<std::string*>(found) = library->dlpi_name;
        return 1;
      },
      &file);
  return file;
}

/// Shared with the child, since a host that reaps children itself would take an exit status.
volatile std::sig_atomic_t* child_aborted = nullptr;

[[noreturn]] void try_in_child(const std::function<void()>& load) noexcept {
  constexpr int patience_seconds = 30;  // Another thread may have held a lock at the fork.
  const int nowhere = ::open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  std::signal(SIGABRT, [](int) {
    *child_aborted = 1;
    _exit(0);
  });
  std::signal(SIGALRM, SIG_DFL);
  alarm(patience_seconds);
  try {
    load();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the parent meets the same error.
  }
  _exit(0);
}

/// Which libraries a driver loads is known only once it has, so a copy of the process tries first.
bool would_abort(const std::function<void()>& load) {
  void* page = mmap(nullptr, sizeof(std::sig_atomic_t), PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  auto* flag = static_cast<volatile std::sig_atomic_t*>(page);
  const pid_t child = fork();
  if (child == 0) {
    child_aborted = flag;
    try_in_child(load);
  }
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  const bool aborted = *flag != 0;
  munmap(page, sizeof(std::sig_atomic_t));
  return aborted;
}

}  // namespace

void load_beside_other_compilers(std::string_view name, const std::function<void()>& load) {
  if (const std::string llvm = loaded_llvm(); !llvm.empty() && would_abort(load)) {
    fail(Status::unavailable,
         "{} cannot share {} with the compiler that this process has loaded already: use each in a "
         "process of its own, and name the backend rather than list them all",
         name, llvm);
  }
  load();
}

}  // namespace kiln
