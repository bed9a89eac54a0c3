#include "opencl/device.hpp"

#include <mutex>
#include <string_view>
#include <thread>

#include "fail.hpp"
#include "opencl/address_space.hpp"
#include "opencl/foreign.hpp"
#include "opencl/program.hpp"
#include "opencl/queue.hpp"
#include "opencl/target.hpp"

namespace kiln::opencl {
namespace {

class Buffer final : public backend::Buffer {
 public:
  explicit Buffer(Owned<cl_mem> memory) : memory_(std::move(memory)) {}

  /// A sub-buffer lies in its parent's space, and a buffer over host memory in the host's. Any
  /// other starts at an address that suits the widest vector.
  backend::Extent extent() const override {
    auto* parent = info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
    const auto host = reinterpret_cast<std::uintptr_t>(info<void*>(CL_MEM_HOST_PTR));
    backend::Extent extent{
        .handle = memory_.get(), .address = host, .size = info<std::size_t>(CL_MEM_SIZE)};
    extent.is_read_only_to_kernels = (info<cl_mem_flags>(CL_MEM_FLAGS) & CL_MEM_READ_ONLY) != 0;
    if ((info<cl_mem_flags>(CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) == 0) {
      extent.space = parent != nullptr ? parent : memory_.get();
      extent.address = info<std::size_t>(CL_MEM_OFFSET);
    }
    return extent;
  }

 private:
  template <class T>
  T info(cl_mem_info which) const {
    return query<T>(cl().clGetMemObjectInfo, memory_.get(), which);
  }

  Owned<cl_mem> memory_;
};

void check_native(const void* object, cl_device_id device, std::string_view type) {
  if (is_foreign(object, device)) {
    reject("{} is not a {} of this OpenCL device's driver: open the backend that it belongs to",
           object, type);
  }
}

}  // namespace

backend::Binary Device::compile(const std::string& source) const {
  // Under a tight limit, the room that one compile has found must not go to another.
  static std::mutex turn;
  std::unique_lock lock(turn, std::defer_lock);
  if (is_cpu(device_) && room_left() < std::thread::hardware_concurrency() * room_to_compile) {
    lock.lock();
    require_room(room_to_compile, "compile a kernel");
  }
  return opencl::compile(context_.get(), device_, source);
}

backend::DeviceDescription Device::description() const { return describe(device_, index_); }
Target Device::target() const { return target_of(device_); }

// OpenCL does not say what is free. This is the most that one allocation may ask for.
std::uint64_t Device::free_memory() const {
  return query<cl_ulong>(cl().clGetDeviceInfo, device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

std::unique_ptr<backend::Buffer> Device::allocate(std::uint64_t bytes) {
  // NVIDIA's driver grants any size until it is used.
  if (const auto all = query<cl_ulong>(cl().clGetDeviceInfo, device_, CL_DEVICE_GLOBAL_MEM_SIZE);
      bytes > all) {
    fail(Status::out_of_memory,
         "cannot allocate {} bytes: out of memory, of which the device has {}", bytes, all);
  }
  cl_mem_flags flags = CL_MEM_READ_WRITE;
  if (is_cpu(device_)) {
    require_room(bytes + room_to_launch, "allocate a buffer and use it");
    // PoCL would otherwise take the memory at its first use, and abort there if it has none.
    flags |= CL_MEM_ALLOC_HOST_PTR;
  }
  return std::make_unique<Buffer>(create(fmt::format("allocate {} bytes", bytes),
                                         cl().clReleaseMemObject, cl().clCreateBuffer,
                                         context_.get(), flags, bytes, nullptr));
}

std::unique_ptr<backend::Buffer> Device::borrow_buffer(void* native) {
  check_native(native, device_, "cl_mem");
  auto* memory = static_cast<cl_mem>(native);
  if (query<cl_context>(cl().clGetMemObjectInfo, memory, CL_MEM_CONTEXT) != context_.get()) {
    reject("the cl_mem belongs to another device or context: adopt its context first");
  }
  return std::make_unique<Buffer>(retain(memory, cl().clRetainMemObject, cl().clReleaseMemObject));
}

std::unique_ptr<backend::Stream> Device::borrow_stream(void* native) {
  auto* queue = static_cast<cl_command_queue>(native);
  if (queue == nullptr) reject("OpenCL has no default queue to borrow");
  check_native(native, device_, "cl_command_queue");
  if (query<cl_context>(cl().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) != context_.get() ||
      query<cl_device_id>(cl().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) != device_) {
    reject("the queue belongs to another device or context: adopt its context first");
  }
  return std::make_unique<Queue>(
      retain(queue, cl().clRetainCommandQueue, cl().clReleaseCommandQueue));
}

std::unique_ptr<backend::Stream> Device::create_stream() {
  return std::make_unique<Queue>(create("create a queue", cl().clReleaseCommandQueue,
                                        cl().clCreateCommandQueue, context_.get(), device_,
                                        CL_QUEUE_PROFILING_ENABLE));
}

std::unique_ptr<backend::Event> Device::borrow_event(void* native) {
  check_native(native, device_, "cl_event");
  auto* event = static_cast<cl_event>(native);
  if (query<cl_context>(cl().clGetEventInfo, event, CL_EVENT_CONTEXT) != context_.get()) {
    reject("the event belongs to another device or context: adopt its context first");
  }
  return wrap_event(retain(event, cl().clRetainEvent, cl().clReleaseEvent));
}

std::unique_ptr<backend::Module> Device::load(std::span<const std::byte> code) {
  if (is_cpu(device_)) require_room(room_to_launch, "load a kernel");
  return load_program(context_.get(), device_, code);
}

}  // namespace kiln::opencl
