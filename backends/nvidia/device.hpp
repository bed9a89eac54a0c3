#pragma once

#include "kiln/sdk/backend.hpp"
#include "nvidia/driver.hpp"

namespace kiln::nvidia {

/// The GPUs of this machine. Throws `Status::unavailable` if there are none.
std::vector<backend::DeviceDescription> describe_devices(int rank);

/// A GPU through the driver API. A backend adds the target that its compiler has.
class Device : public backend::Device {
 public:
  /// In the device's primary context, which the runtime API and most libraries use too.
  Device(int index, int rank);
  /// In the caller's context.
  Device(CUcontext context, int rank);
  ~Device() override;

  CUcontext context() const { return context_; }
  int attribute(CUdevice_attribute which) const;
  /// Such as 90 for compute capability 9.0.
  int sm() const;

  backend::DeviceDescription description() const final;
  std::uint64_t free_memory() const final;
  std::unique_ptr<backend::Buffer> allocate(std::uint64_t bytes) final;
  std::unique_ptr<backend::Buffer> borrow_buffer(void* native) final;
  std::unique_ptr<backend::Stream> borrow_stream(void* native) final;
  std::unique_ptr<backend::Stream> create_stream() final;
  std::unique_ptr<backend::Event> borrow_event(void* native) final;
  std::unique_ptr<backend::Module> load(std::span<const std::byte> code) final;
  void while_current(const std::function<void()>& action) final;
  std::unique_ptr<backend::Graph> create_graph(std::vector<const backend::Launch*> launches) final;

 private:
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  bool retained_ = false;
  int rank_;
};

}  // namespace kiln::nvidia
