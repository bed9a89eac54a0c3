#include <algorithm>

#include "fail.hpp"
#include "nvidia/device.hpp"
#include "ptx/architecture.hpp"
#include "ptx/jit_link.hpp"
#include "ptx/tma_panel.hpp"
#include "ptx/tma_reduction.hpp"
#include "runtime/environment.hpp"

namespace kiln::ptx {
namespace {

constexpr int rank = 60;

std::string jit_link_name(int sm) {
  return fmt::format("nvJitLink {} for sm_{}", jit_link_version(), sm);
}

class Device final : public nvidia::Device {
 public:
  explicit Device(auto index_or_context) : nvidia::Device(index_or_context, rank) {
    // KILN_PTX_ARCH runs another architecture's kernels and config here, to test them.
    const std::string other = environment("KILN_PTX_ARCH");
    const int as_sm = other.empty() ? sm() : parse_sm(other);
    const int needed = first_cuda_version(sm());
    uses_jit_link_ = needed > 0 && first_cuda_version(as_sm) > 0 && jit_link_version() >= needed;

    target_ = target_for(as_sm);
    target_.compiler = uses_jit_link_ ? jit_link_name(sm()) : "driver";
    target_.processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    target_.max_shared_bytes = std::min(
        target_.max_shared_bytes, attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    // Before CUDA 12.3, a dependent launch could not be captured into a graph.
    target_.dependent_launch = target_.dependent_launch && nvidia::driver().version >= 12030;
  }

  Target target() const override { return target_; }

  backend::Binary compile(const std::string& source) {
    if (uses_jit_link_) return jit_link(source, sm());
    // The driver compiles as it loads, and keeps the result in a cache of its own.
    Bytes text = bytes_of(std::span(source));
    load(text);
    return {std::move(text)};
  }

 private:
  Target target_;
  bool uses_jit_link_;
};

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override {
    return nvidia::describe_devices(rank);
  }

  std::unique_ptr<backend::Device> open(int index) override {
    return std::make_unique<Device>(index);
  }

  std::unique_ptr<backend::Device> adopt(void* context, void* /*device*/) override {
    return std::make_unique<Device>(static_cast<CUcontext>(context));
  }

  Target target(const std::string& architecture) override {
    Target target = target_for(architecture.empty() ? 90 : parse_sm(architecture));
    target.compiler = jit_link_name(parse_sm(target.architecture));
    return target;
  }

  backend::Binary compile(const std::string& source, const Target& target,
                          backend::Device* device) override {
    if (device != nullptr) return static_cast<Device*>(device)->compile(source);
    return jit_link(source, parse_sm(target.architecture));
  }

  std::int32_t max_rank() const override { return rank; }

  Families families() const override {
    Families all;
    all.emplace("panel-tma", tma_panel());
    all.emplace("reduce-tma", tma_reduction());
    return all;
  }
};

}  // namespace
}  // namespace kiln::ptx

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<ptx::Backend>();
}
