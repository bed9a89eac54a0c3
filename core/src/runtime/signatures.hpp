// What a kernel's source tells of its parameters, where the driver tells only their sizes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/sdk/backend.hpp"

namespace kiln {

inline std::string_view as_text(std::span<const std::byte> code) {
  return {reinterpret_cast<const char*>(code.data()), code.size()};
}

struct NumberType {
  std::string_view name;
  std::size_t bytes;
  bool is_real;
};

/// A type of C, C++, OpenCL C or PTX. Null for any other, such as a vector or a struct.
const NumberType* find_number_type(std::string_view name);

backend::ParameterList parameters_in_ptx(std::string_view ptx, std::string_view kernel);

// Only the compiler can resolve the typedefs, macros and headers of CUDA and HIP. So a probe, which
// follows the source, has it instantiate a template on each kernel's type. The binary then holds
// that type in a mangled name.

/// A guess, which misses kernels that come from a macro or a header.
std::vector<std::string> kernels_named_in(std::string_view source);
/// It compiles even if a name is not declared, but not if it is overloaded.
std::string signature_probe(std::span<const std::string> kernels);
backend::ParameterList parameters_from_probe(std::string_view binary, std::string_view kernel);
/// Of a kernel that is not `extern "C"`.
backend::ParameterList parameters_in_mangled_name(const std::string& name);

}  // namespace kiln
