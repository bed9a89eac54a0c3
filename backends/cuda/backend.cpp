#include <algorithm>

#include "cuda/dialect.hpp"
#include "cuda/nvrtc.hpp"
#include "fail.hpp"
#include "nvidia/architecture.hpp"
#include "nvidia/device.hpp"
#include "nvidia/matrix_cores.hpp"

namespace kiln::cuda {
namespace {

constexpr int rank = 40;

Target target_for(int sm) {
  Target target = nvidia::target_for(sm);
  target.language = Language::c_family;
  target.dialect = nvidia_dialect("cu");
  target.matrix_cores =
      nvidia::matrix_cores(nvidia::parse_sm(target.architecture), target.language);
  target.compiler = fmt::format("NVRTC {}", nvrtc_version());
  return target;
}

bool nvrtc_knows(int sm) {
  const int needed = nvidia::first_cuda_version(sm);
  return needed > 0 && nvrtc_version() >= needed;
}

class Device final : public nvidia::Device {
 public:
  explicit Device(auto index_or_context)
      : nvidia::Device(index_or_context, rank), target_(target_for(sm())) {
    target_.processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    target_.max_shared_bytes = std::min(
        target_.max_shared_bytes, attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    // Before CUDA 12.3, a dependent launch could not be captured into a graph.
    target_.dependent_launch = target_.dependent_launch && nvidia::driver().version >= 12030;
    if (!nvrtc_knows(sm())) {
      // The driver of any later GPU compiles this PTX as it loads it.
      target_.architecture = "compute_80";
      target_.dependent_launch = false;
      target_.matrix_cores = nvidia::matrix_cores(80, target_.language);
    }
  }

  Target target() const override { return target_; }

 private:
  Target target_;
};

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override {
    auto all = nvidia::describe_devices(rank);
    nvrtc();  // Without it a device is of no use, and `auto` should look further.
    return all;
  }

  std::unique_ptr<backend::Device> open(int index) override {
    return std::make_unique<Device>(index);
  }

  std::unique_ptr<backend::Device> adopt(void* context, void* /*device*/) override {
    return std::make_unique<Device>(static_cast<CUcontext>(context));
  }

  Target target(const std::string& architecture) override {
    return target_for(architecture.empty() ? 90 : nvidia::parse_sm(architecture));
  }

  backend::Binary compile(const std::string& source, const Target& target,
                          backend::Device* /*device*/) override {
    return cuda::compile(source, target.architecture);
  }

  std::int32_t max_rank() const override { return rank; }
  std::vector<std::string> compiler_variables() const override { return nvrtc_variables(); }
};

}  // namespace
}  // namespace kiln::cuda

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<cuda::Backend>();
}
