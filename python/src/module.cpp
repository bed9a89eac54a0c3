#include <exception>

#include "bindings.hpp"
#include "kiln/error.hpp"

namespace kiln::python {
namespace {

const char* exception_for(Status status) {
  switch (status) {
    case Status::invalid_argument:
      return "InvalidArgumentError";
    case Status::unsupported:
      return "UnsupportedError";
    case Status::unavailable:
      return "UnavailableError";
    case Status::out_of_memory:
      return "OutOfMemoryError";
    default:
      return "Error";
  }
}

void translate(const std::exception_ptr& thrown, void* errors_module) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::handle errors(static_cast<PyObject*>(errors_module));
    const nb::object type = errors.attr(exception_for(error.status()));
    // Unlike PyErr_SetString, this takes a compiler's log that is not UTF-8.
    PyErr_Format(type.ptr(), "%s", error.what());
  }
}

}  // namespace
}  // namespace kiln::python

NB_MODULE(_core, module) {
  using namespace kiln::python;
  // It is no fault for an object to outlive the interpreter.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate,
                                    nb::module_::import_("kiln._errors").release().ptr());
  module.attr("__version__") = KILN_VERSION;
  bind_memory(module);
  bind_views(module);
  bind_kernels(module);
  bind_streams(module);
  bind_devices(module);
  bind_plans(module);
  bind_operations(module);
  bind_shortcuts(module);
  bind_elements(module);
}
