// What the C API's handles point to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "c_api/boundary.hpp"
#include "kiln/device.hpp"

namespace kiln::c_api {

struct Plan {
  Device device;
  std::variant<MatmulPlan, ReducePlan, CholeskyPlan, PerElementPlan> kernels;
  std::string explanation{};
  std::variant<std::monostate, Cholesky, element::Function> problem{};  ///< What binding needs.
};

/// Every handle is one of these, so that one of the wrong kind is told. A C compiler would catch
/// that, but to Fortran they are all `c_ptr`.
struct Object {
  static constexpr std::uint64_t live = 0x6b696c6e2d6f626a;  // "kiln-obj"

  std::uint64_t mark = live;
  std::variant<Device, Stream, Buffer, Plan, Module, Launch, element::Function, Restriction> value;
};

const Object& object_of(const void* handle, std::string_view name);
[[noreturn]] void reject_kind(const Object& object, std::string_view name);

template <class T>
const T& get(const void* handle, std::string_view name) {
  const Object& object = object_of(handle, name);
  if (const T* value = std::get_if<T>(&object.value)) return *value;
  reject_kind(object, name);
}

template <class Handle>
Handle* new_handle(const auto& value) {
  return reinterpret_cast<Handle*>(new Object{.value = value});
}

/// Runs a C function that hands out what `make` returns.
template <class Handle>
kiln_status create(const char* function, Handle** result, const auto& make) noexcept {
  return guard(function, [&] {
    *not_null(result, "the place for the result") = nullptr;
    *result = new_handle<Handle>(make());
  });
}

}  // namespace kiln::c_api
