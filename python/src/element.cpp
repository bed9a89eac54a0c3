// The low-level calls of the element tracer. ../kiln/_tracing works out shapes, and makes them.
#include "kiln/element.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "convert.hpp"
#include "kiln/derivatives.hpp"
#include "kiln/overlap.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;
using element::Field;
using element::Function;
using element::Port;
using element::Tracer;

using Indices = HostArray<std::int32_t>;

std::vector<Port> copy_of(std::span<const Port> ports) { return {ports.begin(), ports.end()}; }

/// From None, and from whether each of the others is a number.
std::vector<element::Seed> to_seeds(const std::vector<std::optional<bool>>& are_scalars) {
  using enum element::Seed;
  std::vector<element::Seed> seeds;
  seeds.reserve(are_scalars.size());
  for (const std::optional<bool> is_scalar : are_scalars)
    seeds.push_back(is_scalar ? (*is_scalar ? scalar : array) : none);
  return seeds;
}

void replay(Tracer& tracer, const Function& function, const nb::callable& read,
            const nb::callable& write) {
  using Entries = std::span<const std::int32_t>;
  const auto listed = [](Entries entries) { return std::vector(entries.begin(), entries.end()); };
  element::replay(
      function, tracer,
      [&](int argument, Entries entries) {
        return nb::cast<Field>(read(argument, listed(entries)));
      },
      [&](int result, Field field, Entries entries) {
        write(result, std::move(field), listed(entries));
      });
}

void bind_function(nb::module_& module) {
  public_class<Port>(module, "Port")
      .def_ro("name", &Port::name)
      .def_prop_ro("shape", [](const Port& self) { return nb::tuple(nb::cast(self.shape)); })
      .def_ro("is_scalar", &Port::is_scalar);

  public_class<Function>(module, "Function")
      .def("save", &Function::save)
      .def(
          "jvp",
          [](const Function& self, const std::vector<std::optional<bool>>& tangents) {
            return jvp(self, to_seeds(tangents));
          },
          "tangents"_a)
      .def(
          "vjp",
          [](const Function& self, const std::vector<std::optional<bool>>& cotangents,
             const std::vector<std::int32_t>& arguments) {
            return vjp(self, to_seeds(cotangents), arguments);
          },
          "cotangents"_a, "arguments"_a)
      .def_prop_ro("name", &Function::name)
      .def_prop_ro("arguments", [](const Function& self) { return copy_of(self.arguments()); })
      .def_prop_ro("results", [](const Function& self) { return copy_of(self.results()); });
  module.def("load_function", &Function::load, "text"_a);
}

void bind_tracer(nb::module_& module) {
  public_class<Field>(module, "Field").def_prop_ro("points", &Field::points);

  public_class<Tracer>(module, "Tracer")
      .def(nb::init<std::string>(), "name"_a)
      .def(
          "array",
          [](Tracer& self, std::string name, std::vector<std::int64_t> shape) {
            self.array(std::move(name), std::move(shape));
          },
          "name"_a, "shape"_a)
      .def("scalar", &Tracer::scalar, "name"_a)
      .def(
          "constant",
          [](Tracer& self, const HostArray<double>& values) {
            return self.constant(span_of(values));
          },
          "values"_a)
      .def(
          "input",
          [](Tracer& self, std::int32_t argument, const Indices& entries) {
            return self.input(argument, span_of(entries));
          },
          "argument"_a, "entries"_a)
      .def(
          "gather",
          [](Tracer& self, const std::vector<Field>& sources, const Indices& index) {
            return self.gather(sources, span_of(index));
          },
          "sources"_a, "index"_a)
      .def(
          "pointwise",
          [](Tracer& self, std::string_view name, const std::vector<Field>& operands) {
            return self.pointwise(name, operands);
          },
          "name"_a, "operands"_a)
      .def(
          "dense_matrix",
          [](Tracer& self, const HostArray<double, 2>& values) {
            return self.matrix(values.shape_ptr()[0], values.shape_ptr()[1], span_of(values));
          },
          "values"_a)
      .def(
          "sparse_matrix",
          [](Tracer& self, std::int64_t columns, const Indices& row_starts,
             const Indices& entry_columns, const HostArray<double>& entry_values) {
            return self.matrix(columns, span_of(row_starts), span_of(entry_columns),
                               span_of(entry_values));
          },
          "columns"_a, "row_starts"_a, "entry_columns"_a, "entry_values"_a)
      .def(
          "apply",
          [](Tracer& self, const std::vector<std::int32_t>& matrices, const Field& field) {
            return self.apply(matrices, field);
          },
          "matrices"_a, "field"_a)
      .def("declare_result", &Tracer::declare_result, "name"_a, "shape"_a)
      .def(
          "store",
          [](Tracer& self, std::int32_t result, const Field& field, const Indices& entries) {
            self.store(result, field, span_of(entries));
          },
          "result"_a, "field"_a, "entries"_a)
      .def("replay", &replay, "function"_a, "read"_a, "write"_a)
      .def("finish", &Tracer::finish);
}

}  // namespace

void bind_elements(nb::module_& module) {
  bind_function(module);
  bind_tracer(module);
  module.def("overlap", &overlap, "a"_a, "b"_a);
  module.def("overlaps_itself", &overlaps_itself, "view"_a);
  module.attr("MOST_ENTRIES") = element::limits::entries;
  module.attr("MOST_POINTS") = element::limits::points;
  module.attr("MOST_NONZEROS") = element::limits::total_nonzeros;
}

}  // namespace kiln::python
