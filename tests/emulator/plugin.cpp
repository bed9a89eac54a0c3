// The example plugin's compiler and modules, replaced by an interpreter. KILN_EMULATED_GPU names
// the GPU, whose limits and matrix cores its target has: sm_80, sm_90 or gfx90a.
#include "block.hpp"
#include "compiler.hpp"
#include "hip/amd/matrix_cores.hpp"
#include "kiln/sdk/launching.hpp"
#include "listing.hpp"
#include "module.hpp"
#include "nvidia/matrix_cores.hpp"
#include "runtime/environment.hpp"

namespace kiln::test {
namespace {

class InterpretedConfig final : public backend::LaunchConfig {
 public:
  InterpretedConfig(const ir::Kernel& kernel, unsigned blocks) : kernel_(kernel), blocks_(blocks) {}

  void launch(backend::Stream& /*stream*/, backend::Arguments arguments) const override {
    backend::FlatArguments flat(arguments);
    for (unsigned block = 0; block < blocks_; ++block)
      run_block(kernel_, target_, flat.pointers(), block, blocks_);
  }

 private:
  const ir::Kernel& kernel_;
  unsigned blocks_;
  Target target_ = example::host_target();
};

class InterpretedKernel final : public backend::Kernel {
 public:
  explicit InterpretedKernel(const ir::Kernel& kernel) : kernel_(kernel) {}

  std::unique_ptr<backend::LaunchConfig> prepare(const LaunchConfig& config) override {
    return std::make_unique<InterpretedConfig>(kernel_, config.grid().x);
  }

 private:
  const ir::Kernel& kernel_;
};

class InterpretedModule final : public backend::Module {
 public:
  explicit InterpretedModule(const std::string& listing) : kernels_(read_listing(listing)) {}

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    return std::make_unique<InterpretedKernel>(kernels_.at(name));
  }

 private:
  std::map<std::string, ir::Kernel> kernels_;
};

}  // namespace
}  // namespace kiln::test

kiln::Target example::host_target() {
  const std::string gpu = kiln::environment("KILN_EMULATED_GPU");
  const bool is_amd = gpu.starts_with("gfx");
  const int sm = gpu == "sm_80" ? 80 : 90;
  return {.language = kiln::Language::ir,
          .architecture = "host",
          .compiler = "an interpreter, as " + gpu,
          .config_names = {"matrix-cores"},
          .subgroup_width = is_amd ? 64 : 32,
          .max_threads = 1024,
          .max_shared_bytes = 1024 * (is_amd     ? 64
                                      : sm == 80 ? 163
                                                 : 227),
          .has_f64 = true,
          .has_shuffles = true,  // For their barrier: it runs no shuffle.
          .has_device_fence = true,
          .has_async_copies = !is_amd,
          .matrix_cores = is_amd ? kiln::hip::matrix_cores(gpu)
                                 : kiln::nvidia::matrix_cores(sm, kiln::Language::ptx)};
}

kiln::Bytes example::compile(const std::string& source) {
  return kiln::bytes_of(std::span(source));
}

std::unique_ptr<kiln::backend::Module> example::load_module(std::span<const std::byte> code) {
  return std::make_unique<kiln::test::InterpretedModule>(
      std::string(reinterpret_cast<const char*>(code.data()), code.size()));
}
