#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/api.hpp"

namespace kiln::opencl {

class Device final : public backend::Device {
 public:
  Device(Owned<cl_context> context, cl_device_id device, int index)
      : context_(std::move(context)), device_(device), index_(index) {}

  backend::Binary compile(const std::string& source) const;

  backend::DeviceDescription description() const override;
  Target target() const override;
  std::uint64_t free_memory() const override;
  std::unique_ptr<backend::Buffer> allocate(std::uint64_t bytes) override;
  std::unique_ptr<backend::Buffer> borrow_buffer(void* native) override;
  std::unique_ptr<backend::Stream> borrow_stream(void* native) override;
  std::unique_ptr<backend::Stream> create_stream() override;
  std::unique_ptr<backend::Event> borrow_event(void* native) override;
  std::unique_ptr<backend::Module> load(std::span<const std::byte> code) override;

 private:
  Owned<cl_context> context_;
  cl_device_id device_;
  int index_;
};

}  // namespace kiln::opencl
