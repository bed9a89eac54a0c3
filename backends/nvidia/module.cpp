#include "nvidia/module.hpp"

#include <array>

#include "fail.hpp"
#include "nvidia/kernel.hpp"
#include "runtime/whole_elf.hpp"

namespace kiln::nvidia {
namespace {

void load(std::span<const std::byte> code, CUmodule* module) {
  const std::string terminated(reinterpret_cast<const char*>(code.data()), code.size());
  std::array<char, 4096> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes the size in place of a pointer.
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  const CUresult result = driver().cuModuleLoadDataEx(module, terminated.c_str(), options.size(),
                                                      options.data(), values.data());
  check(result, log[0] == '\0' ? "load a module" : fmt::format("load a module ({})", log.data()));
}

class Module final : public backend::Module {
 public:
  Module(const Device& device, std::span<const std::byte> code)
      : device_(device), module_(device.context(), driver().cuModuleUnload, [&](CUmodule* module) {
          load(code, module);
        }) {}

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    const CurrentContext scope(module_.context());
    const BesideCapture beside;  // The driver may load the code only now.
    CUfunction function = nullptr;
    const CUresult result = driver().cuModuleGetFunction(&function, module_.get(), name.c_str());
    if (result == CUDA_ERROR_NOT_FOUND) reject("the module has no kernel '{}'", name);
    check(result, fmt::format("find the kernel '{}'", name));
    return make_kernel(device_, function);
  }

 private:
  const Device& device_;
  Resource<CUmodule> module_;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(const Device& device,
                                             std::span<const std::byte> code) {
  check_whole_elf(code, "cubin");
  return std::make_unique<Module>(device, code);
}

}  // namespace kiln::nvidia
