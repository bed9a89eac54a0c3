// The runtime. Work is done by the time a call returns, so streams and events wait for nothing.
#include "device.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <new>

#include "compiler.hpp"
#include "module.hpp"

namespace example {
namespace {

namespace backend = kiln::backend;

std::uint64_t bytes_in_pages(int which) { return sysconf(which) * sysconf(_SC_PAGESIZE); }

class Buffer final : public backend::Buffer {
 public:
  // libkiln reports std::bad_alloc as `Status::out_of_memory`.
  explicit Buffer(std::uint64_t bytes) : data_(operator new(bytes, alignment)), bytes_(bytes) {}
  ~Buffer() override { operator delete(data_, alignment); }

  backend::Extent extent() const override {
    return {.handle = data_, .address = reinterpret_cast<std::uintptr_t>(data_), .size = bytes_};
  }

 private:
  static constexpr std::align_val_t alignment{256};

  void* data_;
  std::uint64_t bytes_;
};

class Event final : public backend::Event {
 public:
  void synchronize() override {}

  double seconds_since(const backend::Event& start) const override {
    return std::chrono::duration<double>(time_ - static_cast<const Event&>(start).time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

class Stream final : public backend::Stream {
 public:
  void* native() const override { return nullptr; }

  void copy(const backend::Copy& copy) override {
    std::byte* to = static_cast<std::byte*>(copy.to.handle) + copy.to.offset;
    const std::byte* from = static_cast<std::byte*>(copy.from.handle) + copy.from.offset;
    for (std::uint64_t row = 0; row < copy.rows; ++row) {
      std::memcpy(to + row * copy.to_pitch, from + row * copy.from_pitch, copy.row_bytes);
    }
  }

  std::unique_ptr<backend::Event> record() override { return std::make_unique<Event>(); }
  void synchronize() override {}
};

class Device final : public backend::Device {
 public:
  backend::DeviceDescription description() const override { return describe_host(); }
  std::uint64_t free_memory() const override { return bytes_in_pages(_SC_AVPHYS_PAGES); }

  kiln::Target target() const override {
    kiln::Target target = host_target();
    target.processors = 1;
    return target;
  }

  std::unique_ptr<backend::Buffer> allocate(std::uint64_t bytes) override {
    return std::make_unique<Buffer>(bytes);
  }

  std::unique_ptr<backend::Buffer> borrow_buffer(void* /*native*/) override {
    throw kiln::Error(kiln::Status::unsupported, "the size of borrowed host memory is unknown");
  }

  std::unique_ptr<backend::Stream> borrow_stream(void* /*native*/) override {
    throw kiln::Error(kiln::Status::unsupported, "the host has no streams to borrow");
  }

  std::unique_ptr<backend::Stream> create_stream() override { return std::make_unique<Stream>(); }

  std::unique_ptr<backend::Module> load(std::span<const std::byte> code) override {
    return load_module(code);
  }
};

}  // namespace

backend::DeviceDescription describe_host() {
  return {.name = "one core of the host",
          .architecture = "host",
          .driver = "example",
          .rank = 1,  // `auto` takes any other device first.
          .is_cpu = true,
          .has_f64 = true,
          .memory_bytes = bytes_in_pages(_SC_PHYS_PAGES),
          .cache_bytes = static_cast<std::uint64_t>(std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L))};
}

std::unique_ptr<backend::Device> open_host() { return std::make_unique<Device>(); }

}  // namespace example
