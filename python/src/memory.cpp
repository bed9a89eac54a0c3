#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <vector>

#include "convert.hpp"
#include "kiln/buffer.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

/// What a DLPack capsule held. The memory stays where it is for as long as this lives.
struct Tensor {
  Tensor(nb::handle capsule, bool is_immutable) {
    // A cast that fails, as that of a read-only array to a writable one does, leaves the capsule.
    if (nb::ndarray<> writable; !is_immutable && nb::try_cast(capsule, writable, false)) {
      array = nb::ndarray<nb::ro>(writable);
      is_read_only = false;
    } else if (!nb::try_cast(capsule, array, false)) {
      reject_type("__dlpack__ gave {}, but must give an unused capsule", repr_of(capsule));
    }
  }

  std::vector<std::int64_t> list(const std::int64_t* sizes) const {
    return {sizes, sizes + array.ndim()};
  }

  nb::ndarray<nb::ro> array;
  bool is_read_only = true;
};

/// An object with `__dlpack__`, which keeps `owner` alive. Strides count values.
nb::object share(nb::handle owner, std::uintptr_t address, nb::handle dtype,
                 const std::vector<std::size_t>& shape, const std::vector<std::int64_t>& strides,
                 int device_type, int device_index, bool is_read_only) {
  const auto as = [&]<class... Traits>() -> nb::object {
    return nb::ndarray<nb::array_api, Traits...>(to_handle(address), shape.size(), shape.data(),
                                                 owner, strides.data(), to_dlpack(to_dtype(dtype)),
                                                 device_type, device_index)
        .cast(nb::rv_policy::reference);
  };
  return is_read_only ? as.operator()<nb::ro>() : as.operator()<>();
}

}  // namespace

void bind_memory(nb::module_& module) {
  public_class<Buffer>(module, "Buffer")
      .def_prop_ro("native", &native_of<Buffer>)
      .def_prop_ro("offset", &Buffer::offset)
      .def_prop_ro("size", &Buffer::size)
      .def("slice", &Buffer::slice, "offset"_a, "size"_a)
      .def("read_only", &Buffer::read_only);

  public_class<Matrix>(module, "Matrix")
      .def(
          "__init__",
          [](Matrix* self, const Buffer& buffer, nb::handle dtype, std::int64_t rows,
             std::int64_t columns,
             std::int64_t ld) { new (self) Matrix(buffer, to_dtype(dtype), rows, columns, ld); },
          "buffer"_a, "dtype"_a, "rows"_a, "columns"_a, "ld"_a)
      .def_prop_ro("buffer", &Matrix::buffer, nb::rv_policy::copy)
      .def_prop_ro("dtype", [](const Matrix& self) { return name_of(self.dtype()); })
      .def_prop_ro("rows", &Matrix::rows)
      .def_prop_ro("columns", &Matrix::columns)
      .def_prop_ro("ld", &Matrix::ld)
      .def("slice_rows", &Matrix::slice_rows, "first"_a, "count"_a)
      .def("slice_columns", &Matrix::slice_columns, "first"_a, "count"_a)
      .def("__repr__", [](const Matrix& self) {
        return fmt::format("<Matrix {} x {} of {}, ld {}>", self.rows(), self.columns(),
                           name_of(self.dtype()), self.ld());
      });

  public_class<MatrixBatch>(module, "MatrixBatch")
      .def(
          "__init__",
          [](MatrixBatch* self, const Buffer& buffer, nb::handle dtype, std::int64_t count,
             std::int64_t rows, std::int64_t columns, std::int64_t ld, std::int64_t stride) {
            new (self) MatrixBatch(buffer, to_dtype(dtype), count, rows, columns, ld, stride);
          },
          "buffer"_a, "dtype"_a, "count"_a, "rows"_a, "columns"_a, "ld"_a, "stride"_a)
      .def_prop_ro("buffer", &MatrixBatch::buffer, nb::rv_policy::copy)
      .def_prop_ro("dtype", [](const MatrixBatch& self) { return name_of(self.dtype()); })
      .def_prop_ro("count", &MatrixBatch::count)
      .def_prop_ro("rows", &MatrixBatch::rows)
      .def_prop_ro("columns", &MatrixBatch::columns)
      .def_prop_ro("ld", &MatrixBatch::ld)
      .def_prop_ro("stride", &MatrixBatch::stride)
      .def("at", &MatrixBatch::at, "index"_a)
      .def("__repr__", [](const MatrixBatch& self) {
        return fmt::format("<MatrixBatch {} x {} x {} of {}, ld {}, stride {}>", self.count(),
                           self.rows(), self.columns(), name_of(self.dtype()), self.ld(),
                           self.stride());
      });

  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::handle, bool>(), "capsule"_a, "is_immutable"_a)
      .def_ro("is_read_only", &Tensor::is_read_only)
      .def_prop_ro(
          "address",
          [](const Tensor& self) { return reinterpret_cast<std::uintptr_t>(self.array.data()); })
      .def_prop_ro("dtype",
                   [](const Tensor& self) { return name_of(to_dtype(self.array.dtype())); })
      .def_prop_ro("shape", [](const Tensor& self) { return self.list(self.array.shape_ptr()); })
      .def_prop_ro("strides",
                   [](const Tensor& self) { return self.list(self.array.stride_ptr()); });

  module.def("share", &share);
  module.def("dtype_name", [](nb::handle dtype) { return name_of(to_dtype(dtype)); }, "dtype"_a);
  module.def("dtype_size", [](nb::handle dtype) { return size_of(to_dtype(dtype)); }, "dtype"_a);
}

}  // namespace kiln::python
