#pragma once

#include "cpu/compiler.hpp"
#include "cpu/threads.hpp"
#include "kiln/sdk/backend.hpp"

namespace kiln::cpu {

/// The cores that this process may use, as the environment is when it is opened.
class Device final : public backend::Device {
 public:
  /// Below any GPU, and above OpenCL on a CPU.
  static constexpr std::int32_t rank = 15;

  Device();

  const Compiler& compiler() const { return compiler_; }

  backend::DeviceDescription description() const override;
  Target target() const override { return target_; }
  std::uint64_t free_memory() const override;

  std::unique_ptr<backend::Buffer> allocate(std::uint64_t bytes) override;
  std::unique_ptr<backend::Buffer> borrow_buffer(void* native) override;
  std::unique_ptr<backend::Stream> borrow_stream(void* native) override;
  std::unique_ptr<backend::Stream> create_stream() override;
  std::unique_ptr<backend::Module> load(std::span<const std::byte> code) override;

 private:
  Compiler compiler_;
  Target target_;
  Threads threads_;
};

}  // namespace kiln::cpu
