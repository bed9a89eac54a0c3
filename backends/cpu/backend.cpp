// The host's own cores. Kernels are printed as C, and built by the system's compiler.
#include "cpu/device.hpp"
#include "cpu/kernels/families.hpp"
#include "fail.hpp"

namespace kiln::cpu {
namespace {

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override { return {Device().description()}; }

  std::unique_ptr<backend::Device> open(int /*index*/) override {
    return std::make_unique<Device>();
  }

  std::unique_ptr<backend::Device> adopt(void* /*context*/, void* /*device*/) override {
    refuse("the CPU has no context to adopt: open it, and borrow your pointers");
  }

  Target target(const std::string& name) override {
    const Architecture& architecture = name.empty() ? host_architecture() : find_architecture(name);
    Target target = generic_target(architecture);
    try {
      if (architecture.is_of_host_family) target.compiler = Compiler(architecture).identity();
    } catch (const Error& error) {  // Source needs no compiler, and `compile` says what is wrong.
      if (error.status() != Status::unavailable) throw;
    }
    return target;
  }

  backend::Binary compile(const std::string& source, const Target& target,
                          backend::Device* device) override {
    if (device != nullptr) return {static_cast<Device*>(device)->compiler().compile(source)};
    const Architecture& architecture = find_architecture(target.architecture);
    return {architecture.is_of_host_family ? Compiler(architecture).compile(source) : Bytes()};
  }

  Families families() const override {
    Families all;
    all.emplace("packed", packed_product());
    all.emplace("cholesky-lanes", cholesky_lanes());
    return all;
  }

  std::int32_t max_rank() const override { return Device::rank; }
  bool survives_fork() const override { return true; }
};

}  // namespace
}  // namespace kiln::cpu

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<cpu::Backend>();
}
