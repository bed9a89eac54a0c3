#include "kiln/plan.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "convert.hpp"
#include "kiln/device.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

template <class T>
using Column = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void make_operator(Operator* self, std::int64_t m, std::int64_t k, const Column<std::int32_t>& rows,
                   const Column<std::int32_t>& columns, const Column<double>& values) {
  if (rows.size() != values.size() || columns.size() != values.size())
    reject("the operator's lists of rows, columns and values differ in length");
  std::vector<Operator::Entry> entries(values.size());
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = {rows(i), columns(i), values(i)};
  new (self) Operator(m, k, std::move(entries));
}

Tune to_tune(std::string_view name) {
  if (name == "model") return Tune::model;
  if (name == "stored") return Tune::stored;
  if (name == "cached") return Tune::cached;
  if (name == "fresh") return Tune::fresh;
  reject("tune is '{}', but must be 'model', 'stored', 'cached' or 'fresh'", name);
}

void make_options(PlanOptions* self, std::string_view tune, std::string variant,
                  std::int64_t columns, std::size_t alignment) {
  new (self) PlanOptions{.tune = to_tune(tune),
                         .columns = columns,
                         .alignment = alignment,
                         .variant = std::move(variant)};
}

void bind_reports(nb::module_& module) {
  nb::class_<Trial>(module, "Trial")
      .def_ro("variant", &Trial::variant)
      .def_prop_ro("outcome", [](const Trial& self) { return name_of(self.outcome); })
      .def_ro("reason", &Trial::reason)
      .def_ro("seconds", &Trial::seconds)
      .def_prop_ro("registers", [](const Trial& self) { return self.resources.registers; })
      .def_prop_ro("spill_bytes", [](const Trial& self) { return self.resources.spill_bytes; })
      .def_prop_ro("shared_bytes", [](const Trial& self) { return self.resources.shared_bytes; });

  nb::class_<Explanation>(module, "Explanation")
      .def_ro("variant", &Explanation::variant)
      .def_ro("fallback", &Explanation::fallback)
      .def_prop_ro("origin", [](const Explanation& self) { return name_of(self.origin); })
      .def_ro("trials", &Explanation::trials)
      .def("__repr__",
           [](const Explanation& self) { return (std::ostringstream() << self).str(); });

  nb::class_<Measurement>(module, "Measurement")
      .def_ro("columns", &Measurement::columns)
      .def_ro("seconds", &Measurement::seconds)
      .def_ro("spread", &Measurement::spread)
      .def_ro("error", &Measurement::error)
      .def_ro("bytes", &Measurement::bytes);
}

/// Starts the class of an operation's plans, with what all of them can do.
template <class Plan>
nb::class_<Plan> plan_class(nb::module_& module, const char* name) {
  return nb::class_<Plan>(module, name)
      .def("explain", &Plan::explain, nb::rv_policy::copy)
      .def("measure", &Plan::measure, WithoutGil());
}

template <class Operation>
auto plan_without_gil(const Device& device, const Operation& operation,
                      const PlanOptions& options) {
  const nb::gil_scoped_release unlocked;
  return device.plan(operation, options);
}

void bind_matmul(nb::module_& module) {
  nb::class_<Operator>(module, "Operator")
      .def("__init__", &make_operator, "m"_a, "k"_a, "rows"_a, "columns"_a, "values"_a);

  plan_class<MatmulPlan>(module, "MatmulPlan")
      .def(
          "bind",
          [](const MatmulPlan& self, const Matrix& b, const Matrix& c) { return self.bind(b, c); },
          "b"_a, "c"_a)
      .def(
          "bind",
          [](const MatmulPlan& self, const std::vector<Matrix>& b, const Matrix& c) {
            return self.bind(b, c);
          },
          "b"_a, "c"_a);

  module.def("plan_matmul", [](const Device& device, std::vector<Operator> a, nb::handle dtype,
                               double alpha, double beta, const PlanOptions& options) {
    return plan_without_gil(device, Matmul{std::move(a), to_dtype(dtype), alpha, beta}, options);
  });
}

}  // namespace

void bind_plans(nb::module_& module) {
  nb::class_<PlanOptions>(module, "PlanOptions")
      .def("__init__", &make_options, "tune"_a, "variant"_a, "columns"_a = 0, "alignment"_a = 128);
  bind_reports(module);
  bind_matmul(module);
}

}  // namespace kiln::python
