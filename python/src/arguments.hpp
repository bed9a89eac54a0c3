#pragma once

#include <string_view>
#include <vector>

#include "convert.hpp"
#include "kiln/kernel.hpp"

namespace kiln::python {

/// A Python call's arguments as a kernel's. It refers to the buffers among them.
class Arguments {
 public:
  explicit Arguments(const nb::args& arguments) {
    list_.reserve(arguments.size());
    for (const nb::handle argument : arguments) list_.push_back(convert(argument));
  }

  KernelArguments list() const { return list_; }

 private:
  /// By the format of the buffer protocol, which NumPy's scalars and those of ctypes have.
  static KernelArgument::Number number_in(nb::handle value) {
    using Number = KernelArgument::Number;
    Py_buffer view;
    if (PyObject_GetBuffer(value.ptr(), &view, PyBUF_FULL_RO) != 0) throw nb::python_error();
    const char code = view.ndim == 0 ? std::string_view(view.format).back() : ' ';
    PyBuffer_Release(&view);
    if (std::string_view("efd").find(code) != std::string_view::npos) return Number::real;
    if (std::string_view("?bBhHiIlLqQ").find(code) != std::string_view::npos)
      return Number::integer;
    return Number::unknown;
  }

  KernelArgument convert(nb::handle argument) {
    if (nb::isinstance<Matrix>(argument)) return nb::cast<const Matrix&>(argument);
    if (nb::isinstance<MatrixBatch>(argument)) return nb::cast<const MatrixBatch&>(argument);
    if (nb::isinstance<Buffer>(argument)) return nb::cast<const Buffer&>(argument);
    // A host array of 8 bytes would otherwise pass for a pointer.
    const bool is_array = nb::cast<int>(nb::getattr(argument, "ndim", nb::int_(0))) > 0;
    if (PyObject_CheckBuffer(argument.ptr()) && !is_array) {
      const auto value = nb::steal<nb::bytes>(PyBytes_FromObject(argument.ptr()));
      if (!value.is_valid()) throw nb::python_error();
      values_.push_back(value);
      return KernelArgument::from_bytes(bytes_in(value), number_in(argument));
    }
    reject_type(
        "argument {} is of type {}, but must be a Buffer, a Matrix (see kiln.from_dlpack) or a "
        "value of a known size, such as numpy.float32(2) or bytes",
        list_.size() + 1, type_of(argument));
  }

  std::vector<nb::bytes> values_;
  std::vector<KernelArgument> list_;
};

/// A Python call's arguments as what `rebind` takes: memory, and then the scalars among them.
class Operands {
 public:
  explicit Operands(const nb::args& arguments) {
    views_.reserve(arguments.size());  // `list_` points into it.
    for (const nb::handle argument : arguments) {
      if (nb::isinstance<Matrix>(argument)) {
        list_.emplace_back(nb::cast<const Matrix&>(argument));
      } else if (nb::isinstance<MatrixBatch>(argument)) {
        list_.emplace_back(nb::cast<const MatrixBatch&>(argument));
      } else if (nb::isinstance<Buffer>(argument)) {
        list_.emplace_back(nb::cast<const Buffer&>(argument));
      } else if (is_number(argument)) {
        scalars_.push_back(nb::cast<double>(argument));
      } else {
        list_.emplace_back(views_.emplace_back(to_view(argument)));
      }
    }
    list_.insert(list_.end(), scalars_.begin(), scalars_.end());
  }

  KernelArguments list() const { return list_; }

 private:
  std::vector<View> views_;
  std::vector<double> scalars_;
  std::vector<KernelArgument> list_;
};

}  // namespace kiln::python
