#include "hip/device.hpp"

#include <bit>

#include "fail.hpp"
#include "hip/module.hpp"
#include "hip/platform.hpp"
#include "hip/stream.hpp"
#include "runtime/borrowed_pointer.hpp"

namespace kiln::hip {
namespace {

backend::DeviceDescription describe(const DeviceProperties& properties) {
  return {.index = properties.index,
          .name = properties.name,
          .architecture = platform::architecture_of(properties),
          .driver = platform::driver(),
          .rank = platform::rank,
          .has_f64 = true,
          .memory_bytes = properties.totalGlobalMem,
          .cache_bytes = static_cast<std::uint64_t>(properties.l2CacheSize)};
}

Target target_of(const DeviceProperties& properties) {
  Target target = platform::device_target(platform::architecture_of(properties));
  target.subgroup_width = properties.warpSize;
  target.max_threads = properties.maxThreadsPerBlock;
  target.max_shared_bytes = platform::most_shared_bytes(properties);
  target.processors = properties.multiProcessorCount;
  return target;
}

class Buffer final : public backend::Buffer {
 public:
  Buffer(int device, std::uint64_t bytes)
      : memory_(device, runtime().hipFree,
                [&](void** address) {
                  check(runtime().hipMalloc(address, bytes),
                        fmt::format("allocate {} bytes", bytes));
                }),
        bytes_(bytes) {}

  backend::Extent extent() const override {
    return {.handle = memory_.get(),
            .address = reinterpret_cast<std::uint64_t>(memory_.get()),
            .size = bytes_};
  }

 private:
  Resource<void*> memory_;
  std::uint64_t bytes_;
};

class Device final : public backend::Device {
 public:
  explicit Device(int index) : index_(index), properties_(index), target_(target_of(properties_)) {}

  backend::DeviceDescription description() const override { return describe(properties_); }
  Target target() const override { return target_; }

  std::uint64_t free_memory() const override {
    const CurrentDevice scope(index_);
    std::size_t free = 0;
    std::size_t total = 0;
    check(runtime().hipMemGetInfo(&free, &total), "read the free memory");
    return free;
  }

  std::unique_ptr<backend::Buffer> allocate(std::uint64_t bytes) override {
    return std::make_unique<Buffer>(index_, bytes);
  }

  std::unique_ptr<backend::Buffer> borrow_buffer(void* native) override {
    const CurrentDevice scope(index_);
    const BesideCapture beside;
    // A device pointer is a pointer on one platform and an integer on the other.
    const auto address = std::bit_cast<hipDeviceptr_t>(reinterpret_cast<std::uintptr_t>(native));
    hipDeviceptr_t start{};
    std::size_t size = 0;
    if (runtime().hipMemGetAddressRange(&start, &size, address) != hipSuccess) {
      if (const auto extent = backend::unmapped_extent(native))
        return std::make_unique<backend::BorrowedBuffer>(*extent);
      reject("{} is not HIP memory", native);
    }
    int owner = 0;
    check(runtime().hipPointerGetAttribute(&owner, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address),
          "inspect a pointer");
    if (owner != index_) {
      reject("{} belongs to another device, {}; it must be of this one, {}", native, owner, index_);
    }
    const auto before = std::bit_cast<std::uint64_t>(address) - std::bit_cast<std::uint64_t>(start);
    return std::make_unique<backend::BorrowedBuffer>(backend::Extent{
        .handle = native, .address = std::bit_cast<std::uint64_t>(address), .size = size - before});
  }

  std::unique_ptr<backend::Stream> borrow_stream(void* native) override {
    return std::make_unique<Stream>(index_, static_cast<hipStream_t>(native));
  }

  std::unique_ptr<backend::Stream> create_stream() override {
    return std::make_unique<Stream>(index_);
  }

  std::unique_ptr<backend::Event> borrow_event(void* native) override {
    return wrap_event(index_, static_cast<hipEvent_t>(native));
  }

  std::unique_ptr<backend::Module> load(std::span<const std::byte> code) override {
    return load_module(properties_, code);
  }

  std::unique_ptr<backend::Graph> create_graph(
      std::vector<const backend::Launch*> launches) override {
    if (!platform::captures_launches()) return backend::Device::create_graph(std::move(launches));
    return capture(index_, launches);
  }

 private:
  int index_;
  DeviceProperties properties_;
  Target target_;
};

}  // namespace

std::vector<backend::DeviceDescription> describe_devices() {
  int count = 0;
  if (const hipError_t result = runtime().hipGetDeviceCount(&count); result != hipSuccess)
    fail(Status::unavailable, "HIP finds no GPU: {}", runtime().hipGetErrorString(result));
  if (count == 0) fail(Status::unavailable, "HIP finds no GPU");
  std::vector<backend::DeviceDescription> devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) devices.push_back(describe(DeviceProperties(index)));
  return devices;
}

std::unique_ptr<backend::Device> open_device(int index) { return std::make_unique<Device>(index); }

}  // namespace kiln::hip
