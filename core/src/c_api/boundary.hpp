// How failures, structs and numbered choices cross between C and C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "fail.hpp"
#include "kiln/kiln.h"
#include "kiln/types.hpp"

namespace kiln::c_api {

/// Inside a handler: keeps the exception's message for `kiln_last_error`, and gives its status.
kiln_status report_exception(const char* function) noexcept;

/// Runs the body of a C function.
kiln_status guard(const char* function, const auto& body) noexcept {
  try {
    body();
    return KILN_OK;
  } catch (...) {
    return report_exception(function);
  }
}

template <class T>
T* not_null(T* pointer, std::string_view name) {
  if (pointer == nullptr) reject("{} is NULL", name);
  return pointer;
}

/// Rejects a `struct_size` that was never set, or that comes from another release's kiln.h.
void check_size(std::size_t given, std::size_t size, std::string_view name);

template <class Struct>
Struct read(const Struct* given, std::string_view name) {
  check_size(not_null(given, name)->struct_size, sizeof(Struct), name);
  return *given;
}

template <class Struct>
void write(Struct* given, Struct value, std::string_view name) {
  value.struct_size = read(given, name).struct_size;
  *given = value;
}

/// Calls `take(element, name)` along an array.
template <class Struct>
void read_each(const Struct* array, std::size_t count, std::size_t limit, std::string_view name,
               const auto& take) {
  if (count > limit) reject("{} has {} elements, but the limit is {}", name, count, limit);
  for (std::size_t i = 0; i < count; ++i)
    take(not_null(array, name) + i, fmt::format("{}[{}]", name, i));
}

/// For a C++ enumeration that counts from 0 to `last`, as its constants in kiln.h do.
template <class Enum>
Enum to_enum(std::int64_t value, Enum last, std::string_view name) {
  if (value < 0 || value > static_cast<std::int64_t>(last)) {
    reject("{} is {}, but must be from 0 to {}", name, value, static_cast<int>(last));
  }
  return static_cast<Enum>(value);
}

inline bool to_flag(std::int64_t value, std::string_view name) {
  return to_enum(value, true, name);
}
inline DType to_dtype(kiln_dtype dtype) { return to_enum(dtype, DType::i32, "dtype"); }

}  // namespace kiln::c_api
