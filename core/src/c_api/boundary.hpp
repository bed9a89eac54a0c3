// How failures, structs and numbered choices cross between C and C++.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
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

/// Runs `action`, and names the argument that it finds fault with.
auto naming(std::string_view name, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", name, error.what());
  }
}

/// A struct's size in the first release. Give a struct its own value here when it first grows, and
/// leave no padding at its end, where an older caller's bytes would be taken for a new field.
template <class Struct>
inline constexpr std::size_t first_size = sizeof(Struct);

/// Returns a struct's `struct_size`, and rejects one that is too short or was never set.
std::size_t check_size(const void* given, std::size_t least, std::string_view name);
/// Also refuses a struct that sets fields which a later kiln.h has added.
void check_struct(const void* given, std::size_t least, std::size_t known, std::string_view name);

/// Copies the caller's struct, with zeros for the fields that its kiln.h did not have.
template <class Struct>
Struct read(const Struct* given, std::string_view name) {
  check_struct(not_null(given, name), first_size<Struct>, sizeof(Struct), name);
  Struct copy{};
  std::memcpy(&copy, given, std::min<std::size_t>(given->struct_size, sizeof copy));
  return copy;
}

/// Fills in the fields that both the caller's struct and ours have.
template <class Struct>
void write(Struct* given, Struct value, std::string_view name) {
  value.struct_size = not_null(given, name)->struct_size;
  check_size(given, first_size<Struct>, name);
  std::memcpy(given, &value, std::min<std::size_t>(value.struct_size, sizeof value));
}

/// Calls `take(element, name)` along an array, whose elements are as long as the caller's kiln.h
/// made them.
template <class Struct>
void read_each(const Struct* array, std::size_t count, std::size_t limit, std::string_view name,
               const auto& take) {
  if (count > limit) reject("{} has {} elements, but the limit is {}", name, count, limit);
  for (std::size_t i = 0; i < count; ++i) {
    const auto* first = reinterpret_cast<const std::byte*>(not_null(array, name));
    take(reinterpret_cast<const Struct*>(first + i * array->struct_size),
         fmt::format("{}[{}]", name, i));
  }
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
