// Work is done by the time a call returns, so streams and events wait for nothing.
#include "cpu/device.hpp"

#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "cpu/host.hpp"
#include "cpu/module.hpp"
#include "fail.hpp"
#include "runtime/borrowed_pointer.hpp"

namespace kiln::cpu {
namespace {

class Buffer final : public backend::Buffer {
 public:
  explicit Buffer(std::uint64_t bytes) : bytes_(bytes) {
    // A kernel follows hundreds of rows at once, and on small pages each would need a TLB entry.
    constexpr std::size_t huge_page = 2 << 20;
    const bool is_large = bytes >= 2 * huge_page;
    if (bytes > memory_bytes() || posix_memalign(&data_, is_large ? huge_page : 256, bytes) != 0)
      fail(Status::out_of_memory, "cannot allocate {} bytes: {} are free", bytes,
           available_bytes());
    if (is_large) madvise(data_, bytes, MADV_HUGEPAGE);
  }
  ~Buffer() override { std::free(data_); }

  backend::Extent extent() const override {
    return {.handle = data_, .address = reinterpret_cast<std::uintptr_t>(data_), .size = bytes_};
  }

 private:
  void* data_ = nullptr;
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
  explicit Stream(bool is_default) : is_default_(is_default) {}

  void* native() const override { return nullptr; }
  std::uint64_t id() const override { return is_default_ ? 0 : backend::Stream::id(); }

  void copy(const backend::Copy& copy) override {
    std::byte* to = static_cast<std::byte*>(copy.to.handle) + copy.to.offset;
    const std::byte* from = static_cast<std::byte*>(copy.from.handle) + copy.from.offset;
    for (std::uint64_t row = 0; row < copy.rows; ++row)
      std::memmove(to + row * copy.to_pitch, from + row * copy.from_pitch, copy.row_bytes);
  }

  std::unique_ptr<backend::Event> record() override { return std::make_unique<Event>(); }
  void synchronize() override {}

 private:
  bool is_default_;
};

}  // namespace

Device::Device()
    : compiler_(host_architecture()),
      target_(generic_target(host_architecture())),
      threads_(usable_threads()) {
  target_.compiler = compiler_.identity();
  target_.processors = threads_.count();
  target_.core_cache_bytes = cache_bytes(2).value_or(target_.core_cache_bytes);
  target_.last_cache_bytes = cache_bytes(3).value_or(target_.last_cache_bytes);
}

backend::DeviceDescription Device::description() const {
  const int count = threads_.count();
  return {
      .name = processor_name(),
      .architecture = target_.architecture,
      .driver = fmt::format("{}, {} thread{}", compiler_.version(), count, count > 1 ? "s" : ""),
      .rank = rank,
      .is_cpu = true,
      .has_f64 = true,
      .memory_bytes = memory_bytes(),
      .cache_bytes = static_cast<std::uint64_t>(target_.last_cache_bytes),
      .uses_host_memory = true};
}

std::uint64_t Device::free_memory() const { return available_bytes(); }

std::unique_ptr<backend::Buffer> Device::allocate(std::uint64_t bytes) {
  return std::make_unique<Buffer>(bytes);
}

/// Nothing knows where the caller's array ends, so its size is taken on trust.
std::unique_ptr<backend::Buffer> Device::borrow_buffer(void* native) {
  const auto address = reinterpret_cast<std::uintptr_t>(native);
  return std::make_unique<backend::BorrowedBuffer>(
      backend::Extent{.handle = native,
                      .address = address,
                      .size = std::numeric_limits<std::uint64_t>::max() - address});
}

std::unique_ptr<backend::Stream> Device::borrow_stream(void* native) {
  if (native != nullptr) reject("{} is no stream of the CPU, whose only handle is null", native);
  return std::make_unique<Stream>(true);
}

std::unique_ptr<backend::Stream> Device::create_stream() { return std::make_unique<Stream>(false); }

std::unique_ptr<backend::Module> Device::load(std::span<const std::byte> code) {
  return load_module(code, target_, threads_);
}

}  // namespace kiln::cpu
