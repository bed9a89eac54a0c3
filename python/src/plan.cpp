#include "kiln/plan.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "convert.hpp"
#include "kiln/choices.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

Tune to_tune(std::string_view name) {
  if (name == "model") return Tune::model;
  if (name == "stored") return Tune::stored;
  if (name == "cached") return Tune::cached;
  if (name == "fresh") return Tune::fresh;
  reject("tune is '{}', but must be 'model', 'stored', 'cached' or 'fresh'", name);
}

void make_options(PlanOptions* self, std::string_view tune, std::string variant,
                  std::size_t alignment) {
  new (self)
      PlanOptions{.tune = to_tune(tune), .alignment = alignment, .variant = std::move(variant)};
}

void bind_reports(nb::module_& module) {
  public_class<Trial>(module, "Trial")
      .def_ro("variant", &Trial::variant)
      .def_prop_ro("outcome", [](const Trial& self) { return name_of(self.outcome); })
      .def_ro("reason", &Trial::reason)
      .def_ro("seconds", &Trial::seconds)
      .def_prop_ro("registers", [](const Trial& self) { return self.resources.registers; })
      .def_prop_ro("spill_bytes", [](const Trial& self) { return self.resources.spill_bytes; })
      .def_prop_ro("shared_bytes", [](const Trial& self) { return self.resources.shared_bytes; })
      .def_prop_ro("local_bytes", [](const Trial& self) { return self.resources.local_bytes; })
      .def("__repr__", [](const Trial& self) {
        return fmt::format("<{}, {}>", self.variant, name_of(self.outcome));
      });

  public_class<Explanation>(module, "Explanation")
      .def_ro("variant", &Explanation::variant)
      .def_ro("fallback", &Explanation::fallback)
      .def_prop_ro("origin", [](const Explanation& self) { return name_of(self.origin); })
      .def_ro("trials", &Explanation::trials)
      .def_ro("notes", &Explanation::notes)
      .def("__repr__",
           [](const Explanation& self) { return (std::ostringstream() << self).str(); });
}

}  // namespace

void bind_plans(nb::module_& module) {
  nb::class_<PlanOptions>(module, "PlanOptions")
      .def("__init__", &make_options, "tune"_a, "variant"_a, "alignment"_a = 128);
  bind_reports(module);
  module.def("recall_choices", &detail::recall_choices);
  module.def("remember_choice", &detail::remember_choice);
}

}  // namespace kiln::python
