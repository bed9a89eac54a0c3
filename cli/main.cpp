#include <malloc.h>
#include <sys/resource.h>

#include <exception>
#include <new>

#include "arguments/grammar.hpp"
#include "io/messages.hpp"
#include "io/output.hpp"
#include "kiln/error.hpp"

namespace kiln::cli {
namespace {

Exit exit_of(Status status) {
  if (status == Status::invalid_argument || status == Status::unsupported) return Exit::bad_input;
  return status == Status::unavailable ? Exit::unavailable : Exit::failed;
}

/// glibc reserves 64 MB of address space for each thread's heap, which a tight limit has no room
/// for.
void share_one_heap_if_limited() {
  rlimit limit{};
  // Under a larger one, threads that compile are better off with heaps of their own.
  constexpr rlim_t tight = rlim_t{8} << 30;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < tight) mallopt(M_ARENA_MAX, 1);
}

Exit run(int argc, const char* const* argv) {
  try {
    guard_streams();
    share_one_heap_if_limited();
    return parse_arguments(argc, argv)();
  } catch (const Error& error) {
    say(error.what());
    return exit_of(error.status());
  } catch (const std::bad_alloc&) {
    say("out of host memory");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return Exit::failed;
}

}  // namespace
}  // namespace kiln::cli

int main(int argc, char** argv) { return static_cast<int>(kiln::cli::run(argc, argv)); }
