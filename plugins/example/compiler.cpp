// The dialect and the compiler call. A kernel is printed as a lambda that does one block's work.
#include "compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "scratch_folder.hpp"

namespace example {
namespace {

// What kiln's printer expects of a language, and an Entry that unpacks a launch's arguments.
constexpr const char* prelude = R"(
#include <math.h>
#include <utility>

template <class T> struct Two { T x, y; };
template <class T> struct Four { T x, y, z, w; };
#define VECTORS(name, T) using name##2 = Two<T>; using name##4 = Four<T>;
VECTORS(uchar, unsigned char) VECTORS(ushort, unsigned short) VECTORS(int, int)
VECTORS(uint, unsigned) VECTORS(float, float) VECTORS(double, double)
VECTORS(longlong, long long) VECTORS(ulonglong, unsigned long long)
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }

static inline float widen_f16(unsigned short bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float size = exponent == 0 ? ldexpf(fraction, -24) : ldexpf(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -size : size;
}

static thread_local unsigned block_index, block_count;

template <class... P, size_t... i>
void call(void (*block)(P...), void** arguments, std::index_sequence<i...>) {
  block(*(P*)arguments[i]...);
}

struct Entry {
  void (*run)(void (*)(), void**, unsigned);
  void (*block)();

  template <class... P>
  Entry(void (*typed)(P...)) : block((void (*)())typed) {
    run = [](void (*block)(), void** arguments, unsigned blocks) {
      for (block_count = blocks, block_index = 0; block_index < blocks; ++block_index)
        call((void (*)(P...))block, arguments, std::index_sequence_for<P...>());
    };
  }
};
)";

/// Runs a program with its messages sent to `log`, and returns whether it succeeded.
bool run(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw kiln::Error(kiln::Status::unavailable,
                      "cannot run " + command[0] + ": " + std::strerror(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return status == 0;
}

}  // namespace

kiln::Target host_target() {
  // The semicolon ends any kernel before this one; `compile` ends the last.
  return {.dialect = {.extension = "cpp",
                      .entry = R"(; extern "C" const Entry {name}; const Entry {name} = +[])",
                      .shared_array = "alignas(16) {type} {name}[{count}]",
                      .restrict_qualifier = "__restrict__",
                      .thread_index = "0",
                      .block_index = "block_index",
                      .block_count = "block_count",
                      .barrier = "",  // One thread has nobody to wait for.
                      .int64 = "long long",
                      .streaming_load = "*{address}",
                      .streaming_store = "*{address} = {value}",
                      .widen_f16 = "{result} = widen_f16({bits})",
                      .atomic_add = "__sync_fetch_and_add({address}, {value})",
                      .real_atomic_add = "std::exchange(*{address}, *{address} + {value})"},
          .architecture = "host",
          .compiler = "c++ -O1, prelude 3",  // Change it with either, or the cache serves old code.
          .max_threads = 1,
          .max_shared_bytes = 32 * 1024,
          .has_f64 = true,
          .has_device_fence = true};  // Blocks run one after another.
}

kiln::Bytes compile(const std::string& source) {
  const ScratchFolder folder;
  if (!run({"c++", "-std=c++17", "-O1", "-ffp-contract=off", "-fno-strict-aliasing", "-fPIC",
            "-shared", "-o", folder.path("kernel.so"),
            folder.write("kernel.cpp", prelude + source + ";\n")},
           folder.path("log"))) {
    throw kiln::Error(kiln::Status::failed, "c++ failed: " + folder.read("log"));
  }
  const std::string library = folder.read("kernel.so");
  return kiln::bytes_of(std::span(library));
}

}  // namespace example
