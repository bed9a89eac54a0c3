#pragma once

#include "hip/api.hpp"
#include "kiln/sdk/backend.hpp"

namespace kiln::hip {

inline std::byte* address_of(Memory memory) {
  return static_cast<std::byte*>(memory.handle) + memory.offset;
}

class Stream final : public backend::Stream {
 public:
  explicit Stream(int device);
  Stream(int device, hipStream_t borrowed);

  hipStream_t handle() const { return stream_.get(); }

  void* native() const override { return handle(); }
  void copy(const backend::Copy& copy) override;
  std::unique_ptr<backend::Event> record() override;
  void wait(backend::Event& event) override;
  void synchronize() override;
  std::uint64_t id() const override;
  bool is_capturing() const override;
  void give_to_capture(const std::shared_ptr<void>& needed) override;

 private:
  Resource<hipStream_t> stream_;
};

std::unique_ptr<backend::Event> wrap_event(int device, hipEvent_t borrowed);

std::unique_ptr<backend::Graph> capture(int device,
                                        std::span<const backend::Launch* const> launches);

}  // namespace kiln::hip
