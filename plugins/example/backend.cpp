// A backend that compiles kiln's portable kernels with the system's C++ compiler, and runs their
// blocks in a loop. It is small rather than fast.
#include "compiler.hpp"
#include "device.hpp"

namespace example {
namespace {

namespace backend = kiln::backend;

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override { return {describe_host()}; }

  std::unique_ptr<backend::Device> open(int /*index*/) override { return open_host(); }

  std::unique_ptr<backend::Device> adopt(void* /*context*/, void* /*device*/) override {
    throw kiln::Error(kiln::Status::unsupported, "the host has no contexts to adopt");
  }

  kiln::Target target(const std::string& architecture) override {
    if (architecture.empty() || architecture == "host") return host_target();
    throw kiln::Error(kiln::Status::invalid_argument,
                      "unknown architecture '" + architecture + "': the only one is 'host'");
  }

  backend::Binary compile(const std::string& source, const kiln::Target& /*target*/,
                          backend::Device* /*device*/) override {
    return {example::compile(source)};
  }

  std::int32_t max_rank() const override { return describe_host().rank; }
};

}  // namespace
}  // namespace example

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<example::Backend>();
}
