// How the builder, which a program links statically, hands libkiln what it made. It is for the
// builder alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/device.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::detail {

struct DeclaredParameter {
  std::string name;
  std::string type;  ///< Of the value or of what it points to, such as "f32".
  std::size_t type_bytes = 0;
  bool is_real = false;
  bool is_pointer = false;
};

/// What a compiler would not tell of a kernel.
struct Declaration {
  std::string entry;
  std::uint32_t threads = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;  ///< The part that a launch provides.
  std::vector<DeclaredParameter> parameters{};
};

struct TermState {
  DType dtype = DType::f64;  ///< Of the arithmetic.
  int inputs = 0;
  int scalars = 0;
  std::vector<std::byte> expression{};  ///< A record, which generators replay.
};

KILN_API const Target& target_of(const Device& device);
KILN_API Target target_of(std::string_view backend, std::string_view architecture);

KILN_API Kernel compile_declared(const Device& device, std::string_view source,
                                 Declaration declaration);

}  // namespace kiln::detail
