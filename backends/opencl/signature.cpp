#include "opencl/signature.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "fail.hpp"

namespace kiln::opencl {
namespace {

/// OpenCL gives only a type's name. 0 for a vector, a struct or a typedef.
std::uint64_t value_size(cl_kernel kernel, cl_uint index) {
  static const std::map<std::string, std::uint64_t> sizes{
      {"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"int", 4},
      {"uint", 4}, {"float", 4}, {"long", 8},  {"ulong", 8},  {"double", 8}};
  std::array<char, 16> name{};  // The query fails on a longer one, which is none of these.
  if (cl().clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, name.size() - 1, name.data(),
                              nullptr) != CL_SUCCESS)
    return 0;
  const auto found = sizes.find(name.data());
  return found != sizes.end() ? found->second : 0;
}

void read_parameters(cl_kernel kernel, Signature& signature) {
  using Kind = backend::Parameter::Kind;
  const auto count = query<cl_uint>(cl().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  auto& parameters = signature.parameters.emplace();
  for (cl_uint i = 0; i < count; ++i) {
    cl_kernel_arg_address_qualifier space = 0;
    if (cl().clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                                nullptr) != CL_SUCCESS) {
      parameters.emplace_back();  // A driver need not keep this information in a binary.
    } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
      parameters.push_back({Kind::value, value_size(kernel, i)});
    } else if (space != CL_KERNEL_ARG_ADDRESS_LOCAL) {
      parameters.push_back({Kind::pointer});
    } else if (i + 1 == count) {
      signature.takes_shared_memory = true;
    } else {
      refuse("parameter {} of {} is a local pointer, which only the last can be", i + 1, count);
    }
  }
}

std::uint32_t narrow(std::uint64_t value) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(value, backend::KernelDescription::any));
}

Dim3 to_dim3(const std::vector<std::size_t>& sides) {
  return {narrow(sides.at(0)), narrow(sides.at(1)), narrow(sides.at(2))};
}

}  // namespace

Signature inspect(cl_kernel kernel, cl_device_id device) {
  Signature signature;
  read_parameters(kernel, signature);

  backend::KernelDescription& limits = signature.description;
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
  return signature;
}

}  // namespace kiln::opencl
