// A backend that fails as KILN_TEST_FAULT says.
#include <stdexcept>

#include "kiln/sdk/backend.hpp"
#include "runtime/environment.hpp"
#include "runtime/vendor_library.hpp"

namespace kiln::backend {
namespace {

[[noreturn]] void misbehave() {
  const std::string fault = environment("KILN_TEST_FAULT");
  if (fault == "no vendor library") VendorLibrary({"libkiln-test-vendor.so.1"});
  if (fault == "throws a number") throw 7;
  throw std::logic_error("the flux capacitor is loose");
}

class Throwing final : public Backend {
 public:
  std::vector<DeviceDescription> devices() override { misbehave(); }
  std::unique_ptr<Device> open(int /*index*/) override { misbehave(); }
  std::unique_ptr<Device> adopt(void* /*context*/, void* /*device*/) override { misbehave(); }
  Target target(const std::string& /*architecture*/) override { misbehave(); }
  Binary compile(const std::string& /*source*/, const Target& /*target*/,
                 Device* /*device*/) override {
    misbehave();
  }
};

}  // namespace

std::unique_ptr<Backend> create_backend() {
  if (environment("KILN_TEST_FAULT") == "throws at once") misbehave();
  return std::make_unique<Throwing>();
}

}  // namespace kiln::backend
