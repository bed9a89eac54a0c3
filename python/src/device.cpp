#include "kiln/device.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "convert.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

/// A device that holds a Python object. Whatever is made from a device holds that device, so a
/// buffer that is borrowed through this keeps its owner alive, and so do its slices, their launches
/// and those launches' graphs. The collector cannot see the reference, and so never finalises an
/// owner while kiln still has its handle.
class Holding : public Device {
 public:
  Holding(const Device& device, nb::handle owner) : Device(device) {
    if (owner.is_none()) return;
    const std::shared_ptr<PyObject> held(owner.inc_ref().ptr(),
                                         [state = state_](PyObject* object) mutable {
                                           state.reset();
                                           const nb::gil_scoped_acquire locked;
                                           Py_DECREF(object);
                                         });
    state_ = {held, state_.get()};
  }
};

Device open_by_name(std::string_view name, nb::handle dtype) {
  const DType needed = to_dtype(dtype);
  const GilRelease unlocked;
  return open(name, needed);
}

Device adopt_context(std::string_view backend, std::uintptr_t context, std::uintptr_t device_id,
                     nb::handle owner) {
  const Holding adopted(adopt(backend, to_handle(context), to_handle(device_id)), owner);
  return static_cast<const Device&>(adopted);
}

std::string describe(const DeviceInfo& device) {
  return fmt::format("{}:{}, {}", device.backend, device.index, device.name);
}

void bind_infos(nb::module_& module) {
  public_class<DeviceInfo>(module, "DeviceInfo")
      .def_ro("backend", &DeviceInfo::backend)
      .def_ro("index", &DeviceInfo::index)
      .def_ro("name", &DeviceInfo::name)
      .def_ro("architecture", &DeviceInfo::architecture)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("is_cpu", &DeviceInfo::is_cpu)
      .def_ro("uses_host_memory", &DeviceInfo::uses_host_memory)
      .def_ro("has_f64", &DeviceInfo::has_f64)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def("__repr__", [](const DeviceInfo& self) { return fmt::format("<{}>", describe(self)); });

  public_class<BackendInfo>(module, "BackendInfo")
      .def_ro("name", &BackendInfo::name)
      .def_ro("path", &BackendInfo::path)
      .def_ro("devices", &BackendInfo::devices)
      .def_ro("unavailable", &BackendInfo::unavailable)
      .def("__repr__", [](const BackendInfo& self) {
        return self.unavailable.empty()
                   ? fmt::format("<{}, devices: {}>", self.name, self.devices.size())
                   : fmt::format("<{}, unavailable: {}>", self.name, self.unavailable);
      });
}

}  // namespace

void bind_devices(nb::module_& module) {
  bind_infos(module);

  const auto owner = "owner"_a = nb::none();
  public_class<Device>(module, "Device")
      .def_prop_ro("info", &Device::info, nb::rv_policy::copy)
      .def("__repr__",
           [](const Device& self) { return fmt::format("<Device {}>", describe(self.info())); })
      .def("create_stream", &Device::create_stream)
      .def(
          "borrow_stream",
          [](const Device& self, std::uintptr_t native, nb::handle owner) {
            return Holding(self, owner).borrow_stream(to_handle(native));
          },
          "native"_a, nb::kw_only(), owner)
      .def(
          "borrow_event",
          [](const Device& self, std::uintptr_t native, nb::handle owner) {
            return Holding(self, owner).borrow_event(to_handle(native));
          },
          "native"_a, nb::kw_only(), owner)
      .def(
          "borrow_buffer",
          [](const Device& self, std::uintptr_t native, std::size_t offset, std::size_t size,
             nb::handle owner) {
            return Holding(self, owner).borrow_buffer(to_handle(native), offset, size);
          },
          "native"_a, "offset"_a, "size"_a, nb::kw_only(), owner)
      .def("allocate", nb::overload_cast<std::size_t>(&Device::allocate, nb::const_), "size"_a)
      .def(
          "allocate",
          [](const Device& self, nb::handle dtype, std::int64_t rows, std::int64_t columns) {
            return self.allocate(to_dtype(dtype), rows, columns);
          },
          "dtype"_a, "rows"_a, "columns"_a)
      .def("compile", &Device::compile, "source"_a, WithoutGil())
      .def(
          "load",
          [](const Device& self, const nb::bytes& code) {
            const auto bytes = bytes_in(code);
            const GilRelease unlocked;
            return self.load(bytes);
          },
          "code"_a)
      .def(
          "create_graph",
          [](const Device& self, const std::vector<Launch>& launches) {
            return self.create_graph(launches);
          },
          "launches"_a);

  module.def("backends", &backends, WithoutGil());
  module.def("open", &open_by_name, "name"_a = "auto", nb::kw_only(), "dtype"_a = "f64");
  module.def("adopt", &adopt_context, "backend"_a, "context"_a, nb::kw_only(), "device_id"_a = 0,
             owner);
}

}  // namespace kiln::python
