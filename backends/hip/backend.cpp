#include "fail.hpp"
#include "hip/compile.hpp"
#include "hip/device.hpp"
#include "hip/platform.hpp"

namespace kiln::hip {
namespace {

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override {
    auto all = describe_devices();
    compiler();  // Without it a device is of no use, and `auto` should look further.
    return all;
  }

  std::unique_ptr<backend::Device> open(int index) override { return open_device(index); }

  std::unique_ptr<backend::Device> adopt(void* /*context*/, void* /*device*/) override {
    refuse("a HIP device has one context: open hip:N, and borrow your streams and buffers");
  }

  Target target(const std::string& architecture) override {
    return platform::named_target(architecture);
  }

  backend::Binary compile(const std::string& source, const Target& target,
                          backend::Device* device) override {
    // A device's name came from the runtime, which therefore knows it.
    if (device == nullptr) platform::check_compiles_for(target.architecture);
    return hip::compile(source, target.architecture);
  }
};

}  // namespace
}  // namespace kiln::hip

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<hip::Backend>();
}
