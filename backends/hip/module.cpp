#include "hip/module.hpp"

#include "fail.hpp"
#include "hip/platform.hpp"
#include "hip/stream.hpp"
#include "kiln/sdk/launching.hpp"
#include "runtime/whole_elf.hpp"

namespace kiln::hip {
namespace {

class LaunchConfig final : public backend::LaunchConfig {
 public:
  LaunchConfig(int device, hipFunction_t function, const kiln::LaunchConfig& config)
      : device_(device), function_(function), config_(config) {}

  void launch(backend::Stream& stream, backend::Arguments arguments) const override {
    backend::FlatArguments flat(arguments);
    const CurrentDevice scope(device_);
    submit(stream, flat.pointers());
  }

  backend::DriverTiming time_driver(backend::Stream& stream, backend::Arguments arguments,
                                    int repeats) const override {
    backend::FlatArguments flat(arguments);
    const CurrentDevice scope(device_);
    return {"hipModuleLaunchKernel",
            backend::time_calls(repeats, [&] { submit(stream, flat.pointers()); })};
  }

 private:
  void submit(backend::Stream& stream, void** arguments) const {
    const Dim3 grid = config_.grid();
    const Dim3 block = config_.block();
    check(runtime().hipModuleLaunchKernel(
              function_, grid.x, grid.y, grid.z, block.x, block.y, block.z, config_.shared_bytes(),
              static_cast<Stream&>(stream).handle(), arguments, nullptr),
          "launch a kernel");
  }

  int device_;
  hipFunction_t function_;
  kiln::LaunchConfig config_;
};

Dim3 to_dim3(std::span<const int, 3> sizes) {
  const auto size = [&](int axis) { return static_cast<std::uint32_t>(sizes[axis]); };
  return {size(0), size(1), size(2)};
}

class Kernel final : public backend::Kernel {
 public:
  Kernel(const DeviceProperties& device, hipFunction_t function)
      : device_(device),
        function_(function),
        max_shared_bytes_(platform::most_shared_bytes(device) -
                          attribute(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)) {
    platform::allow_shared_bytes(function, static_cast<int>(max_shared_bytes_));
  }

  backend::KernelDescription description() const override {
    const CurrentDevice scope(device_.index);
    return {.max_grid = to_dim3(device_.maxGridSize),
            .max_block = to_dim3(device_.maxThreadsDim),
            .max_threads = attribute(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
            .max_shared_bytes = max_shared_bytes_};
  }

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config) override {
    const std::uint64_t width = std::uint64_t{config.grid().x} * config.block().x;
    if (width > platform::max_grid_threads)
      refuse("the grid is {} threads wide, but the limit is {}", width, platform::max_grid_threads);
    return std::make_unique<LaunchConfig>(device_.index, function_, config);
  }

 private:
  std::uint32_t attribute(hipFunction_attribute which) const {
    int value = 0;
    check(runtime().hipFuncGetAttribute(&value, which, function_), "inspect a kernel");
    return value;
  }

  const DeviceProperties& device_;
  hipFunction_t function_;
  std::uint32_t max_shared_bytes_;
};

class Module final : public backend::Module {
 public:
  Module(const DeviceProperties& device, std::span<const std::byte> code)
      : device_(device),
        code_(reinterpret_cast<const char*>(code.data()), code.size()),
        module_(device.index, runtime().hipModuleUnload, [&](hipModule_t* module) {
          check(runtime().hipModuleLoadData(module, code_.data()), "load a module");
        }) {}

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    const CurrentDevice scope(module_.device());
    const BesideCapture beside;  // The runtime may load the code only now.
    hipFunction_t function = nullptr;
    const hipError_t result =
        runtime().hipModuleGetFunction(&function, module_.get(), name.c_str());
    if (result == hipErrorNotFound) reject("the module has no kernel '{}'", name);
    check(result, fmt::format("find the kernel '{}'", name));
    return std::make_unique<Kernel>(device_, function);
  }

 private:
  const DeviceProperties& device_;
  std::string code_;  // HIP does not promise to copy it.
  Resource<hipModule_t> module_;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(const DeviceProperties& device,
                                             std::span<const std::byte> code) {
  check_whole_elf(code, "code object");
  return std::make_unique<Module>(device, code);
}

}  // namespace kiln::hip
