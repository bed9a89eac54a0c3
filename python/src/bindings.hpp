// The parts of the module `kiln._core`. ../kiln/_core.pyi has their signatures and documentation.
#pragma once

#include <nanobind/nanobind.h>

namespace kiln::python {

namespace nb = nanobind;

/// For a call that may compile, or wait for the device.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_memory(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_operations(nb::module_& module);

}  // namespace kiln::python
