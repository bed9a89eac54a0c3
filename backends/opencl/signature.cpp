#include "opencl/signature.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include "fail.hpp"
#include "runtime/environment.hpp"

namespace kiln::opencl {
namespace {

struct Scalar {
  std::string_view name;
  std::uint64_t bytes;
};
constexpr auto scalars = std::to_array<Scalar>({{"char", 1},
                                                {"uchar", 1},
                                                {"short", 2},
                                                {"ushort", 2},
                                                {"int", 4},
                                                {"uint", 4},
                                                {"long", 8},
                                                {"ulong", 8},
                                                {"half", 2},
                                                {"float", 4},
                                                {"double", 8}});

void set_type(backend::Parameter& parameter, std::string_view type) {
  parameter.type = type;
  const auto* scalar = std::ranges::find(scalars, type, &Scalar::name);
  if (parameter.kind == backend::Parameter::Kind::value && scalar != scalars.end())
    parameter.size = scalar->bytes;
}

bool may_be_typedef(const std::string& type) {
  static const std::regex name(R"(\w+)");
  static const std::regex built_in(
      R"(void|(u?(char|short|int|long)|half|float|double)\d*|(image\w+|sampler)_t)");
  return std::regex_match(type, name) && !std::regex_match(type, built_in);
}

std::map<std::string, Owned<cl_kernel>> kernels_in(cl_program program) {
  cl_uint count = 0;
  check(cl().clCreateKernelsInProgram(program, 0, nullptr, &count), "count the kernels");
  std::vector<cl_kernel> handles(count);
  if (count > 0)
    check(cl().clCreateKernelsInProgram(program, count, handles.data(), nullptr),
          "list the kernels");
  std::map<std::string, Owned<cl_kernel>> kernels;
  for (cl_kernel handle : handles) {
    Owned<cl_kernel> kernel(handle, cl().clReleaseKernel);
    kernels.emplace(query<std::string>(cl().clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME),
                    std::move(kernel));
  }
  return kernels;
}

/// A kernel whose required size is the type's place among `scalars`, from 1, or is beyond them.
/// NVIDIA's compiler fails on it, beside other kernels, unless it has a parameter.
std::string probe_of(const std::string& type) {
  std::string place;
  for (std::size_t i = 0; i < scalars.size(); ++i)
    place +=
        fmt::format("__builtin_types_compatible_p({}, {}) ? {} : ", type, scalars[i].name, i + 1);
  return fmt::format(
      "\n\nkernel __attribute__((reqd_work_group_size({}{}, 1, 1))) void kiln_type_of_{}(int n) "
      "{{}}\n",
      place, scalars.size() + 1, type);
}

std::uint32_t narrow(std::uint64_t value) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(value, backend::KernelDescription::any));
}

Dim3 to_dim3(const std::vector<std::size_t>& sides) {
  return {narrow(sides.at(0)), narrow(sides.at(1)), narrow(sides.at(2))};
}

}  // namespace

Signature signature_of(cl_kernel kernel) {
  Signature signature;
  const auto count = query<cl_uint>(cl().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  for (cl_uint i = 0; i < count; ++i) {
    cl_kernel_arg_address_qualifier space = 0;
    if (cl().clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                                nullptr) != CL_SUCCESS) {
      signature.parameters.emplace_back();
    } else if (space != CL_KERNEL_ARG_ADDRESS_LOCAL) {
      auto type = query<std::string>(cl().clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME);
      type.erase(type.find_last_not_of("* ") + 1);
      const backend::Parameter::Kind kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE
                                                ? backend::Parameter::Kind::value
                                                : backend::Parameter::Kind::pointer;
      set_type(signature.parameters.emplace_back(kind), type);
    } else if (i + 1 == count) {
      signature.takes_shared_memory = true;
    } else {
      signature.refusal = fmt::format(
          "parameter {} of {} is a local pointer, which only the last can be", i + 1, count);
    }
  }
  return signature;
}

Signatures signatures_in(cl_program program, cl_device_id device, const std::string& source,
                         const std::function<Owned<cl_program>(const std::string&)>& build) {
  Signatures signatures;
  std::multimap<std::string, backend::Parameter*> unresolved;
  std::string probes;
  for (const auto& [name, kernel] : kernels_in(program)) {
    signatures[name] = signature_of(kernel.get());
    for (backend::Parameter& parameter : signatures[name].parameters) {
      if (!may_be_typedef(parameter.type)) continue;
      const std::string probe = "kiln_type_of_" + parameter.type;
      if (!unresolved.contains(probe)) probes += probe_of(parameter.type);
      unresolved.emplace(probe, &parameter);
    }
  }
  if (unresolved.empty()) return signatures;

  try {
    const Owned<cl_program> probed = build(source + probes);
    const auto kernels = kernels_in(probed.get());
    for (const auto& [probe, parameter] : unresolved) {
      const auto place = query<std::size_t>(cl().clGetKernelWorkGroupInfo, kernels.at(probe).get(),
                                            device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
      if (place - 1 < scalars.size()) set_type(*parameter, scalars[place - 1].name);
    }
  } catch (const Error& error) {  // The probe needs a compiler that is built on Clang.
    log(fmt::format("a kernel's typedefs go unchecked: {}", error.what()));
  }
  return signatures;
}

backend::KernelDescription limits_of(cl_kernel kernel, cl_device_id device) {
  backend::KernelDescription limits;
  const auto group_info = cl().clGetKernelWorkGroupInfo;
  limits.max_block =
      to_dim3(query_list<std::size_t>(cl().clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES));
  const Dim3 required = to_dim3(
      query_list<std::size_t>(group_info, kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
  // A kernel's own limit is a driver's estimate, which may be below what it was compiled for.
  if (required.x > 0) {
    limits.required_block = required;
    limits.max_threads =
        narrow(query<std::size_t>(cl().clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  } else {
    limits.max_threads =
        narrow(query<std::size_t>(group_info, kernel, device, CL_KERNEL_WORK_GROUP_SIZE));
  }

  const auto all = query<cl_ulong>(cl().clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE);
  const auto used = query<cl_ulong>(group_info, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
  limits.max_shared_bytes = narrow(all - std::min(used, all));
  return limits;
}

}  // namespace kiln::opencl
