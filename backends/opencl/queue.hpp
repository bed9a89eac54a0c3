#pragma once

#include "kiln/sdk/backend.hpp"
#include "opencl/api.hpp"

namespace kiln::opencl {

class Queue final : public backend::Stream {
 public:
  explicit Queue(Owned<cl_command_queue> queue);

  /// Calls `enqueue(queue)`. On an out-of-order queue, barriers keep it in order with the rest.
  void submit(std::string_view doing, const auto& enqueue) {
    keep_order();
    check(enqueue(queue_.get()), doing);
    keep_order();
  }

  void* native() const override { return queue_.get(); }
  void copy(const backend::Copy& copy) override;
  std::unique_ptr<backend::Event> record() override;
  void wait(backend::Event& event) override;
  void synchronize() override;
  /// OpenCL deletes a queue only after its work, so a recycled handle has none of that left.
  std::uint64_t id() const override { return reinterpret_cast<std::uintptr_t>(queue_.get()); }

 private:
  void keep_order();

  Owned<cl_command_queue> queue_;
  cl_command_queue_properties properties_;
};

std::unique_ptr<backend::Event> wrap_event(Owned<cl_event> event);

}  // namespace kiln::opencl
