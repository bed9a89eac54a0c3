#include "kiln/stream.hpp"

#include <fmt/ranges.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "arguments.hpp"
#include "convert.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

/// Calls `action` with a value of the C++ type that `dtype` names.
auto with_element(DType dtype, const auto& action) {
  switch (dtype) {
    case DType::f64:  // NOLINT(bugprone-branch-clone): the types differ.
      return action(double());
    case DType::f32:
      return action(float());
    case DType::f16:
      return action(Float16());
    case DType::bf16:
      return action(BFloat16());
    default:
      return action(std::int32_t());
  }
}

void upload(const Stream& stream, const Matrix& to, nb::object source) {
  if (nb::hasattr(source, "mask") && nb::hasattr(source, "filled"))
    reject_type("the source is a masked array, but kiln has no masks: use its .filled(value)");
  // DLPack gives a PyTorch tensor's memory, whose sign may yet have to be changed.
  if (nb::hasattr(source, "resolve_neg")) source = source.attr("resolve_neg")();
  nb::ndarray<nb::ro, nb::device::cpu, nb::c_contig> from;
  if (!nb::try_cast(source, from) || !from.is_valid() ||
      (from.data() == nullptr && from.size() > 0))
    reject_type("the source is of type {}, but must be numbers on the host", type_of(source));
  const std::span shape(from.shape_ptr(), from.ndim());
  if (shape.size() != 2 || shape[0] != to.rows() || shape[1] != to.columns()) {
    reject("the source has shape ({}), but the matrix is {} x {}", fmt::join(shape, ", "),
           to.rows(), to.columns());
  }
  with_element(to_dtype(from.dtype()), [&]<class T>(T) {
    const GilRelease unlocked;
    stream.upload(to, std::span(static_cast<const T*>(from.data()), from.size()));
  });
}

nb::ndarray<nb::numpy> download(const Stream& stream, const Matrix& from) {
  if (from.dtype() == DType::bf16)
    reject("NumPy has no bf16: download a Matrix of f16 on the same buffer, and view its bits");
  return with_element(from.dtype(), [&]<class T>(T) {
    using Values = std::vector<T>;
    auto values = std::make_unique<Values>();
    {
      const GilRelease unlocked;
      *values = stream.download<T>(from);
    }
    T* data = values->data();
    const nb::capsule owner(values.release(),
                            [](void* owned) noexcept { delete static_cast<Values*>(owned); });
    return nb::ndarray<nb::numpy>(
        data, {static_cast<std::size_t>(from.rows()), static_cast<std::size_t>(from.columns())},
        owner, {}, to_dlpack(from.dtype()));
  });
}

void launch_unbound(const Stream& stream, const Kernel& kernel, const LaunchConfig& config,
                    const nb::args& given) {
  const Arguments arguments(given);
  const GilRelease unlocked;
  stream.launch(kernel, config, arguments.list());
}

}  // namespace

void bind_streams(nb::module_& module) {
  public_class<Graph>(module, "Graph");

  public_class<Event>(module, "Event")
      .def_prop_ro("native", &native_of<Event>)
      .def("synchronize", &Event::synchronize, WithoutGil())
      .def("seconds_since", &Event::seconds_since, "start"_a, WithoutGil());

  // A launch waits when the device's queue is full. Its arguments have no names, which lets
  // nanobind take its shortest path.
  public_class<Stream>(module, "Stream")
      .def_prop_ro("native", &native_of<Stream>)
      .def(
          "launch", [](const Stream& self, const Launch& launch) { self.launch(launch); },
          WithoutGil())
      .def(
          "launch", [](const Stream& self, const Graph& graph) { self.launch(graph); },
          WithoutGil())
      .def("launch_kernel", &launch_unbound)
      .def("upload", &upload, "to"_a, "source"_a)
      .def("download", &download, "source"_a)
      .def("copy", &Stream::copy, "to"_a, "source"_a, WithoutGil())
      .def("record", &Stream::record)
      .def("wait", &Stream::wait, "event"_a)
      .def("synchronize", &Stream::synchronize, WithoutGil());
}

}  // namespace kiln::python
