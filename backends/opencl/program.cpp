#include "opencl/program.hpp"

#include <algorithm>
#include <array>

#include "fail.hpp"
#include "opencl/queue.hpp"
#include "opencl/target.hpp"

namespace kiln::opencl {
namespace {

void build(cl_program program, cl_device_id device) {
  const cl_int status = cl().clBuildProgram(program, 1, &device, build_options, nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail(Status::failed, "the OpenCL compiler failed: {}",
         query<std::string>(cl().clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "build a program");
}

/// Arguments are state of a `cl_kernel`, so each launch has its own.
class LaunchConfig final : public backend::LaunchConfig {
 public:
  LaunchConfig(Owned<cl_kernel> kernel, const kiln::LaunchConfig& config,
               std::span<const Argument> arguments)
      : kernel_(std::move(kernel)),
        local_{config.block().x, config.block().y, config.block().z},
        global_{local_[0] * config.grid().x, local_[1] * config.grid().y,
                local_[2] * config.grid().z} {
    cl_uint index = 0;
    const auto set = [&](const Bytes& value) {
      check(cl().clSetKernelArg(kernel_.get(), index++, value.size(), value.data()),
            "set a kernel's argument");
    };
    for (const Argument& argument : arguments) {
      if (argument.kind == Argument::Kind::value) {
        set(argument.value);
      } else {
        set(Argument::of(argument.memory.handle).value);
        set(Argument::of(argument.memory.offset).value);
      }
    }
  }

  void launch(backend::Stream& stream) const override {
    static_cast<Queue&>(stream).submit("launch a kernel", [&](cl_command_queue queue) {
      return cl().clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, global_.data(),
                                         local_.data(), 0, nullptr, nullptr);
    });
  }

 private:
  Owned<cl_kernel> kernel_;
  std::array<std::size_t, 3> local_;
  std::array<std::size_t, 3> global_;
};

class Kernel final : public backend::Kernel {
 public:
  Kernel(cl_program program, std::string name) : program_(program), name_(std::move(name)) {
    instantiate();
  }

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config,
                                                 std::span<const Argument> arguments) override {
    return std::make_unique<LaunchConfig>(instantiate(), config, arguments);
  }

 private:
  Owned<cl_kernel> instantiate() const {
    return create(fmt::format("find the kernel '{}'", name_), cl().clReleaseKernel,
                  cl().clCreateKernel, program_, name_.c_str());
  }

  cl_program program_;
  std::string name_;
};

class Program final : public backend::Module {
 public:
  explicit Program(Owned<cl_program> program) : program_(std::move(program)) {}

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    return std::make_unique<Kernel>(program_.get(), name);
  }

 private:
  Owned<cl_program> program_;
};

}  // namespace

backend::Binary compile(cl_context context, cl_device_id device, const std::string& source) {
  const char* text = source.c_str();
  const auto program = create("create a program", cl().clReleaseProgram,
                              cl().clCreateProgramWithSource, context, 1, &text, nullptr);
  build(program.get(), device);

  // A program has a place for the binary of each device of its context.
  const auto devices =
      query_list<cl_device_id>(cl().clGetProgramInfo, program.get(), CL_PROGRAM_DEVICES);
  const auto sizes =
      query_list<std::size_t>(cl().clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES);
  std::vector<Bytes> binaries(sizes.begin(), sizes.end());
  std::vector<std::byte*> places;
  places.reserve(binaries.size());
  for (Bytes& binary : binaries) places.push_back(binary.data());
  check(
      cl().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, places.size() * sizeof(std::byte*),
                            static_cast<void*>(places.data()), nullptr),
      "read a program's binary");
  return {std::move(binaries.at(std::ranges::find(devices, device) - devices.begin()))};
}

std::unique_ptr<backend::Module> load_program(cl_context context, cl_device_id device,
                                              std::span<const std::byte> code) {
  const auto* data = reinterpret_cast<const unsigned char*>(code.data());
  const std::size_t size = code.size();
  auto program = create("load a program", cl().clReleaseProgram, cl().clCreateProgramWithBinary,
                        context, 1, &device, &size, &data, nullptr);
  build(program.get(), device);
  return std::make_unique<Program>(std::move(program));
}

}  // namespace kiln::opencl
