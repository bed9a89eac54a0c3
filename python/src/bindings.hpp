// What the parts of the module `kiln._core` share. ../kiln/_core.pyi documents the module.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace kiln::python {

namespace nb = nanobind;

/// Lets other threads run for a scope that may compile, or wait for the device.
class GilRelease {
 public:
  GilRelease() = default;
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // At exit, Python before 3.14 ends a daemon thread by unwinding it, which would abort the
      // process here. Later versions leave it waiting, as this does.
      for (;;) pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

using WithoutGil = nb::call_guard<GilRelease>;

/// It is final, so that no program comes to depend on how its methods call each other.
template <class T>
nb::class_<T> public_class(nb::module_& module, const char* name) {
  return nb::class_<T>(module, name, nb::is_final());
}

void bind_memory(nb::module_& module);
void bind_views(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_operations(nb::module_& module);
void bind_shortcuts(nb::module_& module);
void bind_elements(nb::module_& module);

}  // namespace kiln::python
