// Views in any strides, and the restrictions that lead from a vector to its elements.
#include "kiln/view.hpp"

#include <fmt/ranges.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "convert.hpp"
#include "kiln/restriction.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;
using Sizes = std::vector<std::int64_t>;

nb::tuple tuple_of(const Axes& axes) {
  return nb::tuple(nb::cast(Sizes(axes.begin(), axes.end())));
}

View transposed(const View& view) {
  if (view.kind() != View::Kind::strided)
    reject("only a strided view can be transposed, but this one is {}", name_of(view.kind()));
  const auto reversed = [](Axes axes) {
    std::reverse(axes.data(), axes.data() + axes.size());
    return axes;
  };
  return {view.buffer(), view.dtype(), reversed(view.shape()), reversed(view.strides()),
          view.origin()};
}

void bind_view(nb::module_& module) {
  public_class<View>(module, "View")
      .def(
          "__init__",
          [](View* self, const Buffer& buffer, nb::handle dtype, const Sizes& shape,
             const Sizes& strides, std::int64_t origin) {
            new (self) View(buffer, to_dtype(dtype), shape, strides, origin);
          },
          "buffer"_a, "dtype"_a, "shape"_a, "strides"_a, "origin"_a = 0)
      .def(nb::init<const Matrix&>(), "matrix"_a)
      .def(nb::init<const MatrixBatch&>(), "batch"_a)
      .def_static(
          "blocked",
          [](const Buffer& buffer, nb::handle dtype, const Sizes& shape, const Sizes& strides,
             std::int64_t block, std::int64_t block_stride, std::int64_t origin) {
            return View::blocked(buffer, to_dtype(dtype), shape, strides, block, block_stride,
                                 origin);
          },
          "buffer"_a, "dtype"_a, "shape"_a, "strides"_a, "block"_a, "block_stride"_a,
          "origin"_a = 0)
      .def_prop_ro("buffer", &View::buffer, nb::rv_policy::copy)
      .def_prop_ro("dtype", [](const View& self) { return name_of(self.dtype()); })
      .def_prop_ro("shape", [](const View& self) { return tuple_of(self.shape()); })
      .def_prop_ro("strides", [](const View& self) { return tuple_of(self.strides()); })
      .def_prop_ro("origin", &View::origin)
      .def_prop_ro("block", &View::block)
      .def_prop_ro("layout", [](const View& self) { return name_of(Layout::of(self).kind); })
      .def_prop_ro("T", &transposed)
      .def("__repr__", [](const View& self) {
        return fmt::format("<View {} of {}, {}>", fmt::join(self.shape(), " x "),
                           name_of(self.dtype()), name_of(Layout::of(self).kind));
      });
}

template <class T>
void make_restriction(Restriction* self, const HostArray<T, 2>& index, std::int64_t size,
                      bool is_atomic) {
  const GilRelease unlocked;
  new (self) Restriction(span_of(index), index.shape_ptr()[1], size,
                         is_atomic ? Restriction::Sums::atomic : Restriction::Sums::ordered);
}

void bind_restriction(nb::module_& module) {
  nb::class_<Restriction>(module, "Restriction")
      .def("__init__", &make_restriction<std::int32_t>, "index"_a.noconvert(), "size"_a, "atomic"_a)
      .def("__init__", &make_restriction<std::int64_t>, "index"_a.noconvert(), "size"_a, "atomic"_a)
      .def("index_bytes",
           [](const Restriction& self) {
             return nb::bytes(self.index().data(), self.index().size_bytes());
           })
      .def("view", nb::overload_cast<const View&>(&Restriction::operator(), nb::const_),
           "vectors"_a, WithoutGil());
}

}  // namespace

void bind_views(nb::module_& module) {
  bind_view(module);
  bind_restriction(module);
  module.attr("MOST_RESTRICTED_ENTRIES") = Restriction::max_entries;
}

}  // namespace kiln::python
