// Python's values as kiln's, with errors that say what would have been right.
#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "bindings.hpp"
#include "kiln/error.hpp"
#include "kiln/types.hpp"
#include "kiln/view.hpp"

namespace kiln::python {

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(Status::invalid_argument, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void reject_type(fmt::format_string<Args...> format, Args&&... args) {
  throw nb::type_error(fmt::format(format, std::forward<Args>(args)...).c_str());
}

std::string type_of(nb::handle value);
std::string repr_of(nb::handle value);

/// Takes kiln's name for a type, or NumPy's, CuPy's or PyTorch's type or its name.
DType to_dtype(nb::handle dtype);
DType to_dtype(nb::dlpack::dtype dtype);
nb::dlpack::dtype to_dlpack(DType dtype);

/// One of Python's real numbers or NumPy's.
bool is_number(nb::handle value);
/// Takes a View, a Matrix, a MatrixBatch, or a restriction's `mesh(u)`.
View to_view(nb::handle value);

template <class T, int Axes = 1>
using HostArray = nb::ndarray<const T, nb::ndim<Axes>, nb::c_contig, nb::device::cpu>;

template <class Array>
auto span_of(const Array& array) {
  return std::span(array.data(), array.size());
}

inline std::span<const std::byte> bytes_in(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

/// Python has native handles as integers.
inline void* to_handle(std::uintptr_t native) {
  return reinterpret_cast<void*>(native);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
std::uintptr_t native_of(const T& object) {
  return reinterpret_cast<std::uintptr_t>(object.native());
}

}  // namespace kiln::python
