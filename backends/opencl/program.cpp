// A binary is a tag, the kernels' signatures and the driver's own binary, as a record.
#include "opencl/program.hpp"

#include <algorithm>

#include "fail.hpp"
#include "opencl/kernel.hpp"
#include "opencl/target.hpp"

namespace kiln::opencl {
namespace {

const std::string binary_tag = "kiln OpenCL 1";

void build(cl_program program, cl_device_id device) {
  const cl_int status = cl().clBuildProgram(program, 1, &device, build_options, nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail(Status::failed, "the OpenCL compiler failed: {}",
         query<std::string>(cl().clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "build a program");
}

Owned<cl_program> build_source(cl_context context, cl_device_id device, const std::string& source) {
  const char* text = source.c_str();
  auto program = create("create a program", cl().clReleaseProgram, cl().clCreateProgramWithSource,
                        context, 1, &text, nullptr);
  build(program.get(), device);
  return program;
}

class Program final : public backend::Module {
 public:
  Program(Owned<cl_program> program, cl_device_id device, Signatures signatures)
      : program_(std::move(program)), device_(device), signatures_(std::move(signatures)) {}

  std::unique_ptr<backend::Kernel> kernel(const std::string& name) override {
    return make_kernel(program_.get(), device_, name, signatures_);
  }

 private:
  Owned<cl_program> program_;
  cl_device_id device_;
  Signatures signatures_;
};

}  // namespace

backend::Binary compile(cl_context context, cl_device_id device, const std::string& source) {
  const auto program = build_source(context, device, source);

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
  const Signatures signatures =
      signatures_in(program.get(), device, source, std::bind_front(build_source, context, device));
  return {wire::encode(binary_tag, signatures,
                       binaries.at(std::ranges::find(devices, device) - devices.begin()))};
}

std::unique_ptr<backend::Module> load_program(cl_context context, cl_device_id device,
                                              std::span<const std::byte> code) {
  Signatures signatures;
  Bytes native;
  // A user may also load what the driver gave them.
  if (const Bytes tag = wire::encode(binary_tag);
      code.size() > tag.size() && std::ranges::equal(tag, code.first(tag.size()))) {
    wire::decode(code.subspan(tag.size()), signatures, native);
    code = native;
  }
  const auto* data = reinterpret_cast<const unsigned char*>(code.data());
  const std::size_t size = code.size();
  auto program = create("load a program", cl().clReleaseProgram, cl().clCreateProgramWithBinary,
                        context, 1, &device, &size, &data, nullptr);
  build(program.get(), device);
  return std::make_unique<Program>(std::move(program), device, std::move(signatures));
}

}  // namespace kiln::opencl
