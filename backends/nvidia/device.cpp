#include "nvidia/device.hpp"

#include <array>

#include "fail.hpp"
#include "nvidia/architecture.hpp"
#include "nvidia/module.hpp"
#include "nvidia/stream.hpp"
#include "runtime/borrowed_pointer.hpp"

namespace kiln::nvidia {
namespace {

int attribute_of(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "inspect a device");
  return value;
}

int sm_of(CUdevice device) {
  return 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

CUdevice device_at(int index) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, index), "find a device");
  return device;
}

backend::DeviceDescription describe(CUdevice device, int rank) {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "read a device's name");
  std::size_t memory = 0;
  check(driver().cuDeviceTotalMem(&memory, device), "read a device's memory size");
  return {
      .index = device,
      .name = name.data(),
      .architecture = fmt::format("sm_{}", sm_of(device)),
      .driver = fmt::format("CUDA {}.{}", driver().version / 1000, driver().version % 1000 / 10),
      .rank = is_too_old(sm_of(device)) ? backend::unusable_rank : rank,
      .has_f64 = true,
      .memory_bytes = memory,
      .cache_bytes =
          static_cast<std::uint64_t>(attribute_of(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE))};
}

class Buffer final : public backend::Buffer {
 public:
  Buffer(CUcontext context, std::uint64_t bytes)
      : memory_(context, driver().cuMemFree,
                [&](CUdeviceptr* address) {
                  check(driver().cuMemAlloc(address, bytes),
                        fmt::format("allocate {} bytes", bytes));
                }),
        bytes_(bytes) {}

  backend::Extent extent() const override {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a device pointer is an integer to the driver.
    auto* pointer = reinterpret_cast<void*>(memory_.get());
    return {.handle = pointer, .address = memory_.get(), .size = bytes_};
  }

 private:
  Resource<CUdeviceptr> memory_;
  std::uint64_t bytes_;
};

}  // namespace

std::vector<backend::DeviceDescription> describe_devices(int rank) {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "count the devices");
  if (count == 0) fail(Status::unavailable, "the NVIDIA driver finds no GPU");
  std::vector<backend::DeviceDescription> devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) devices.push_back(describe(device_at(index), rank));
  return devices;
}

Device::Device(int index, int rank) : device_(device_at(index)), retained_(true), rank_(rank) {
  check(driver().cuDevicePrimaryCtxRetain(&context_, device_), "open the device's primary context");
}

Device::Device(CUcontext context, int rank) : context_(context), rank_(rank) {
  check(driver().cuCtxPushCurrent(context), "use the caller's context");
  const CUresult result = driver().cuCtxGetDevice(&device_);
  driver().cuCtxPopCurrent(&context);
  check(result, "find the context's device");
}

Device::~Device() {  // NOLINT(bugprone-exception-escape): the driver has been opened.
  if (retained_) driver().cuDevicePrimaryCtxRelease(device_);
}

int Device::attribute(CUdevice_attribute which) const { return attribute_of(device_, which); }
int Device::sm() const { return sm_of(device_); }
backend::DeviceDescription Device::description() const { return describe(device_, rank_); }

std::uint64_t Device::free_memory() const {
  const CurrentContext scope(context_);
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "read the free memory");
  return free;
}

std::unique_ptr<backend::Buffer> Device::allocate(std::uint64_t bytes) {
  return std::make_unique<Buffer>(context_, bytes);
}

std::unique_ptr<backend::Buffer> Device::borrow_buffer(void* native) {
  const CurrentContext scope(context_);
  const auto address = reinterpret_cast<CUdeviceptr>(native);
  unsigned type = 0;
  unsigned managed = 0;
  int owner = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array which{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, which.size()> values{&type, &managed, &owner, &start, &size};
  const BesideCapture beside;
  const CUresult result =
      driver().cuPointerGetAttributes(which.size(), which.data(), values.data(), address);

  // The driver leaves the attributes of a pointer that it does not know at zero.
  if (result != CUDA_SUCCESS || type == 0 || address - start >= size) {
    if (const auto extent = backend::unmapped_extent(native))
      return std::make_unique<backend::BorrowedBuffer>(*extent);
    check(result, "inspect a pointer");
    reject("{} is not CUDA memory", native);
  }
  if (type == CU_MEMORYTYPE_DEVICE && managed == 0 && owner != device_) {
    reject("{} belongs to another device, {}; it must be of this one, {}", native, owner, device_);
  }
  return std::make_unique<backend::BorrowedBuffer>(
      backend::Extent{.handle = native, .address = address, .size = start + size - address});
}

std::unique_ptr<backend::Stream> Device::borrow_stream(void* native) {
  return std::make_unique<Stream>(context_, static_cast<CUstream>(native));
}

std::unique_ptr<backend::Stream> Device::create_stream() {
  return std::make_unique<Stream>(context_);
}

std::unique_ptr<backend::Event> Device::borrow_event(void* native) {
  return wrap_event(context_, static_cast<CUevent>(native));
}

std::unique_ptr<backend::Module> Device::load(std::span<const std::byte> code) {
  return load_module(*this, code);
}

void Device::while_current(const std::function<void()>& action) {
  const CurrentContext scope(context_);
  action();
}

std::unique_ptr<backend::Graph> Device::create_graph(std::vector<const backend::Launch*> launches) {
  return capture(context_, launches);
}

}  // namespace kiln::nvidia
