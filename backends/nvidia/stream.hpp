#pragma once

#include <atomic>

#include "kiln/sdk/backend.hpp"
#include "nvidia/driver.hpp"

namespace kiln::nvidia {

inline CUdeviceptr address_of(Memory memory) {
  return reinterpret_cast<CUdeviceptr>(memory.handle) + memory.offset;
}

class Stream final : public backend::Stream {
 public:
  explicit Stream(CUcontext context);
  Stream(CUcontext context, CUstream borrowed);

  CUstream handle() const { return stream_.get(); }

  void* native() const override { return handle(); }
  void copy(const backend::Copy& copy) override;
  std::unique_ptr<backend::Event> record() override;
  void wait(backend::Event& event) override;
  void synchronize() override;
  std::uint64_t id() const override;
  bool is_capturing() const override;
  void give_to_capture(const std::shared_ptr<void>& needed) override;

 private:
  Resource<CUstream> stream_;
  mutable std::atomic<std::uint64_t> id_ = 0;  ///< 0 until it is known.
};

std::unique_ptr<backend::Event> wrap_event(CUcontext context, CUevent borrowed);

std::unique_ptr<backend::Graph> capture(CUcontext context,
                                        std::span<const backend::Launch* const> launches);

}  // namespace kiln::nvidia
