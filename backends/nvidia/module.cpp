#include "nvidia/module.hpp"

#include <array>
#include <mutex>

#include "fail.hpp"
#include "nvidia/stream.hpp"

namespace kiln::nvidia {
namespace {

class LaunchConfig final : public backend::LaunchConfig {
 public:
  LaunchConfig(CUcontext context, CUfunction function, const kiln::LaunchConfig& config,
               std::span<const Argument> arguments)
      : context_(context), function_(function) {
    const Dim3 grid = config.grid();
    const Dim3 block = config.block();
    native_ = {grid.x, grid.y, grid.z, block.x, block.y, block.z, config.shared_bytes()};
    if (config.dependent_launch()) {
      dependent_.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
      dependent_.value.programmaticStreamSerializationAllowed = 1;
      native_.attrs = &dependent_;
      native_.numAttrs = 1;
    }
    for (const Argument& argument : arguments) {
      const bool is_value = argument.kind == Argument::Kind::value;
      values_.push_back(is_value ? argument.value
                                 : Argument::of(address_of(argument.memory)).value);
    }
    for (Bytes& value : values_) pointers_.push_back(value.data());
  }

  void launch(backend::Stream& stream) const override {
    CUlaunchConfig config = native_;
    config.hStream = static_cast<Stream&>(stream).handle();
    const CurrentContext scope(context_);
    check(driver().cuLaunchKernelEx(&config, function_, const_cast<void**>(pointers_.data()),
                                    nullptr),
          "launch a kernel");
  }

 private:
  CUcontext context_;
  CUfunction function_;
  CUlaunchConfig native_{};
  CUlaunchAttribute dependent_{};
  std::vector<Bytes> values_;
  std::vector<void*> pointers_;
};

class Kernel final : public backend::Kernel {
 public:
  Kernel(CUcontext context, CUfunction function) : context_(context), function_(function) {}

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config,
                                                 std::span<const Argument> arguments) override {
    const CurrentContext scope(context_);
    const Dim3 block = config.block();
    const std::int64_t threads = std::int64_t{block.x} * block.y * block.z;
    const int limit = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (threads > limit)
      refuse("a block has {} threads, but this kernel's limit is {}", threads, limit);
    allow_shared(static_cast<int>(config.shared_bytes()));
    return std::make_unique<LaunchConfig>(context_, function_, config, arguments);
  }

 private:
  int attribute(CUfunction_attribute which) const {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function_), "inspect a kernel");
    return value;
  }

  /// Only ever raises the limit, which launches prepared earlier rely on.
  void allow_shared(int bytes) {
    constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    const std::scoped_lock lock(mutex_);
    if (bytes <= attribute(limit)) return;
    check(driver().cuFuncSetAttribute(function_, limit, bytes),
          fmt::format("give a kernel {} bytes of shared memory", bytes));
  }

  CUcontext context_;
  CUfunction function_;
  std::mutex mutex_;
};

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
  Module(CUcontext context, std::span<const std::byte> code)
      : module_(context, driver().cuModuleUnload, [&](CUmodule* module) { load(code, module); }) {}

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    const CurrentContext scope(module_.context());
    CUfunction function = nullptr;
    check(driver().cuModuleGetFunction(&function, module_.get(), name.c_str()),
          fmt::format("find the kernel '{}'", name));
    return std::make_unique<Kernel>(module_.context(), function);
  }

 private:
  Resource<CUmodule> module_;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(CUcontext context, std::span<const std::byte> code) {
  return std::make_unique<Module>(context, code);
}

}  // namespace kiln::nvidia
