#include "fail.hpp"
#include "hip/compile.hpp"
#include "hip/device.hpp"
#include "hip/platform.hpp"

namespace kiln::hip {
namespace {

void check_compiles_for(const std::string& architecture) {
  if (platform::compiles_for(architecture)) return;
  fail(Status::unavailable, "this hiprtc cannot compile for {}: install a release that does",
       architecture);
}

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override {
    auto all = describe_devices();
    for (backend::DeviceDescription& device : all) {
      if (!platform::compiles_for(device.architecture)) device.rank = backend::unusable_rank;
    }
    return all;
  }

  std::unique_ptr<backend::Device> open(int index) override {
    auto device = open_device(index);
    check_compiles_for(device->description().architecture);
    return device;
  }

  std::unique_ptr<backend::Device> adopt(void* /*context*/, void* /*device*/) override {
    refuse("a HIP device has one context: open hip:N, and borrow your streams and buffers");
  }

  Target target(const std::string& architecture) override {
    return platform::named_target(architecture);
  }

  backend::Binary compile(const std::string& source, const Target& target,
                          backend::Device* /*device*/) override {
    check_compiles_for(target.architecture);
    return hip::compile(source, target.architecture);
  }

  std::int32_t max_rank() const override { return platform::rank; }
  std::vector<std::string> compiler_variables() const override {
    return platform::compiler_variables();
  }
};

}  // namespace
}  // namespace kiln::hip

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<hip::Backend>();
}
