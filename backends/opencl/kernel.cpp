#include "opencl/kernel.hpp"

#include <array>
#include <mutex>

#include "fail.hpp"
#include "kiln/sdk/launching.hpp"
#include "opencl/queue.hpp"
#include "opencl/signature.hpp"

namespace kiln::opencl {
namespace {

/// A kernel of a program, from which `cl_kernel`s are made.
struct Entry {
  cl_program program;
  cl_device_id device;
  std::string name;

  Owned<cl_kernel> instantiate() const {
    cl_int status = CL_SUCCESS;
    Owned<cl_kernel> kernel(cl().clCreateKernel(program, name.c_str(), &status),
                            cl().clReleaseKernel);
    if (status == CL_INVALID_KERNEL_NAME) reject("the module has no kernel '{}'", name);
    check(status, "create a kernel");
    return kernel;
  }
};

/// A pointer parameter takes no offset, so a slice becomes a sub-buffer.
Owned<cl_mem> sub_buffer(cl_mem buffer, std::uint64_t offset, cl_device_id device) {
  const auto info = cl().clGetMemObjectInfo;
  const cl_buffer_region region{query<std::size_t>(info, buffer, CL_MEM_OFFSET) + offset,
                                query<std::size_t>(info, buffer, CL_MEM_SIZE) - offset};
  if (region.size == 0) return {nullptr, cl().clReleaseMemObject};
  const cl_uint alignment =
      query<cl_uint>(cl().clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  if (region.origin % alignment != 0) {
    refuse(
        "a buffer starts {} bytes into its cl_mem, but a kernel needs a multiple of {}: pass "
        "the offset as an argument",
        region.origin, alignment);
  }
  auto* parent = query<cl_mem>(info, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  return create("create a sub-buffer", cl().clReleaseMemObject, cl().clCreateSubBuffer,
                parent != nullptr ? parent : buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

/// Arguments are state of a `cl_kernel`, so each bound launch has its own.
class Launch final : public backend::Launch {
 public:
  Launch(const Entry& entry, const kiln::LaunchConfig& config)
      : entry_(entry),
        kernel_(entry.instantiate()),
        local_{config.block().x, config.block().y, config.block().z},
        global_{local_[0] * config.grid().x, local_[1] * config.grid().y,
                local_[2] * config.grid().z},
        shared_bytes_(config.shared_bytes()) {}

  void set(backend::Arguments arguments) {
    slices_.clear();
    cl_uint index = 0;
    for (const kiln_abi_argument& argument : arguments) {
      if (argument.value != nullptr) {
        set(index++, argument.size, argument.value);
        continue;
      }
      void* memory = argument.buffer;
      if (argument.offset != 0) {
        memory = slices_
                     .emplace_back(
                         sub_buffer(static_cast<cl_mem>(memory), argument.offset, entry_.device))
                     .get();
      }
      set(index++, sizeof memory, static_cast<const void*>(&memory));
    }
    if (shared_bytes_ > 0) set(index, shared_bytes_, nullptr);
  }

  cl_int enqueue(cl_command_queue queue) const {
    return cl().clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, global_.data(),
                                       local_.data(), 0, nullptr, nullptr);
  }

  void launch(backend::Stream& stream) const override {
    static_cast<Queue&>(stream).submit("launch a kernel",
                                       [&](cl_command_queue queue) { return enqueue(queue); });
  }

 private:
  void set(cl_uint index, std::size_t size, const void* value) {
    const cl_int status = cl().clSetKernelArg(kernel_.get(), index, size, value);
    if (status == CL_INVALID_ARG_SIZE) {
      reject("argument {} of '{}' has {} bytes, which is not its parameter's size", index + 1,
             entry_.name, size);
    }
    check(status, "set a kernel's argument");
  }

  const Entry& entry_;
  Owned<cl_kernel> kernel_;
  std::array<std::size_t, 3> local_;
  std::array<std::size_t, 3> global_;
  std::size_t shared_bytes_;
  std::vector<Owned<cl_mem>> slices_;
};

class LaunchConfig final : public backend::LaunchConfig {
 public:
  LaunchConfig(const Entry& entry, const kiln::LaunchConfig& config)
      : entry_(entry), config_(config) {}

  /// An enqueued kernel keeps its arguments, so unbound launches can take turns with one.
  void launch(backend::Stream& stream, backend::Arguments arguments) const override {
    const std::scoped_lock lock(mutex_);
    if (!unbound_) unbound_.emplace(entry_, config_);
    unbound_->set(arguments);
    unbound_->launch(stream);
  }

  std::unique_ptr<backend::Launch> bind(backend::Arguments arguments) const override {
    auto launch = std::make_unique<Launch>(entry_, config_);
    launch->set(arguments);
    return launch;
  }

  backend::DriverTiming time_driver(backend::Stream& stream, backend::Arguments arguments,
                                    int repeats) const override {
    Launch launch(entry_, config_);
    launch.set(arguments);
    auto* queue = static_cast<cl_command_queue>(stream.native());
    return {"clEnqueueNDRangeKernel",
            backend::time_calls(repeats, [&] { check(launch.enqueue(queue), "launch a kernel"); })};
  }

 private:
  const Entry& entry_;
  kiln::LaunchConfig config_;
  mutable std::mutex mutex_;
  mutable std::optional<Launch> unbound_;
};

class Kernel final : public backend::Kernel {
 public:
  Kernel(Entry entry, const Signatures& known) : entry_(std::move(entry)) {
    const Owned<cl_kernel> kernel = entry_.instantiate();
    const auto kept = known.find(entry_.name);
    signature_ = kept != known.end() ? kept->second : signature_of(kernel.get());
    if (!signature_.refusal.empty()) refuse("{}", signature_.refusal);
    description_ = limits_of(kernel.get(), entry_.device);
  }

  backend::KernelDescription description() const override { return description_; }
  backend::ParameterList parameters() const override { return signature_.parameters; }

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config) override {
    if (signature_.takes_shared_memory != (config.shared_bytes() > 0)) {
      reject("a block has {} bytes of dynamic shared memory, but '{}' ends in {} local pointer",
             config.shared_bytes(), entry_.name, signature_.takes_shared_memory ? "a" : "no");
    }
    return std::make_unique<LaunchConfig>(entry_, config);
  }

 private:
  Entry entry_;
  Signature signature_;
  backend::KernelDescription description_;
};

}  // namespace

std::unique_ptr<backend::Kernel> make_kernel(cl_program program, cl_device_id device,
                                             const std::string& name, const Signatures& known) {
  return std::make_unique<Kernel>(Entry{program, device, name}, known);
}

}  // namespace kiln::opencl
