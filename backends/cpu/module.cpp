#include "cpu/module.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>

#include "cpu/dialect.hpp"
#include "cpu/library.hpp"
#include "fail.hpp"
#include "kiln/sdk/launching.hpp"
#include "numeric.hpp"

namespace kiln::cpu {
namespace {

/// The running thread's. It is not on the stack, whose size is the host's choice.
void* shared_memory(std::size_t bytes) {
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  // Not a thread_local vector: a launch may come after this thread's are destroyed, during exit.
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* lines) { delete static_cast<std::vector<Line>*>(lines); });
    return made;
  }();
  auto* lines = static_cast<std::vector<Line>*>(pthread_getspecific(key));
  if (lines == nullptr) {
    lines = new std::vector<Line>;
    pthread_setspecific(key, lines);
  }
  lines->resize(std::max(lines->size(), ceil_div(bytes, sizeof(Line))));
  return lines->data();
}

/// A launch is complete when it returns.
class PreparedKernel final : public backend::LaunchConfig {
 public:
  PreparedKernel(Entry entry, const kiln::LaunchConfig& config, Threads& threads)
      : entry_(entry),
        blocks_(config.grid().x),
        shared_bytes_(config.shared_bytes()),
        threads_(threads) {}

  void launch(backend::Stream& /*stream*/, backend::Arguments arguments) const override {
    backend::FlatArguments flat(arguments);
    threads_.share(blocks_, [&](std::uint32_t first, std::uint32_t end) {
      entry_(flat.pointers(), first, end, blocks_, shared_memory(shared_bytes_));
    });
  }

 private:
  Entry entry_;
  std::uint32_t blocks_;
  std::uint32_t shared_bytes_;
  Threads& threads_;
};

class Kernel final : public backend::Kernel {
 public:
  Kernel(Entry entry, const Target& target, Threads& threads)
      : entry_(entry), target_(target), threads_(threads) {}

  backend::KernelDescription description() const override {
    return {.max_grid = {backend::KernelDescription::any, 1, 1},
            .max_threads = 1,
            .max_shared_bytes = static_cast<std::uint32_t>(target_.max_shared_bytes)};
  }

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config) override {
    return std::make_unique<PreparedKernel>(entry_, config, threads_);
  }

 private:
  Entry entry_;
  const Target& target_;
  Threads& threads_;
};

class Module final : public backend::Module {
 public:
  Module(std::span<const std::byte> code, const Target& target, Threads& threads)
      : library_(code), target_(target), threads_(threads) {}

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    void* entry = library_.find(name);
    if (entry == nullptr) reject("the module has no kernel '{}'", name);
    return std::make_unique<Kernel>(reinterpret_cast<Entry>(entry), target_, threads_);
  }

 private:
  Library library_;
  const Target& target_;
  Threads& threads_;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(std::span<const std::byte> code, const Target& target,
                                             Threads& threads) {
  return std::make_unique<Module>(code, target, threads);
}

}  // namespace kiln::cpu
