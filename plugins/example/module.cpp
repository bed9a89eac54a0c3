#include "module.hpp"

#include <dlfcn.h>

#include "compiler.hpp"
#include "kiln/sdk/launching.hpp"
#include "scratch_folder.hpp"

namespace example {
namespace {

namespace backend = kiln::backend;

class LaunchConfig final : public backend::LaunchConfig {
 public:
  LaunchConfig(Entry entry, unsigned blocks) : entry_(entry), blocks_(blocks) {}

  void launch(backend::Stream& /*stream*/, backend::Arguments arguments) const override {
    backend::FlatArguments flat(arguments);
    entry_.run(entry_.block, flat.pointers(), blocks_);
  }

 private:
  Entry entry_;
  unsigned blocks_;
};

class Kernel final : public backend::Kernel {
 public:
  explicit Kernel(Entry entry) : entry_(entry) {}

  backend::KernelDescription description() const override {
    return {.max_grid = {backend::KernelDescription::any, 1, 1},
            .max_threads = 1,
            .max_shared_bytes = 0};
  }

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config) override {
    return std::make_unique<LaunchConfig>(entry_, config.grid().x);
  }

 private:
  Entry entry_;
};

class Module final : public backend::Module {
 public:
  explicit Module(const std::string& file) : library_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw kiln::Error(kiln::Status::failed, dlerror());
  }
  ~Module() override { dlclose(library_); }

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    const auto* entry = static_cast<const Entry*>(dlsym(library_, name.c_str()));
    if (entry == nullptr) {
      throw kiln::Error(kiln::Status::invalid_argument, "the module has no kernel '" + name + "'");
    }
    return std::make_unique<Kernel>(*entry);
  }

 private:
  void* library_;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(std::span<const std::byte> code) {
  const ScratchFolder folder;
  return std::make_unique<Module>(
      folder.write("kernel.so", {reinterpret_cast<const char*>(code.data()), code.size()}));
}

}  // namespace example
