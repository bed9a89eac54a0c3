#include "kiln/kernel.hpp"

#include <nanobind/stl/string_view.h>

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "arguments.hpp"
#include "convert.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

std::uint32_t to_count(nb::handle value, std::string_view what) {
  if (!PyIndex_Check(value.ptr()))
    reject_type("{} has {} where an integer must be", what, repr_of(value));
  std::uint32_t count = 0;
  if (!nb::try_cast(value, count)) {
    reject("{} has {}, which is outside 0 to {}", what, repr_of(value),
           std::numeric_limits<std::uint32_t>::max());
  }
  return count;
}

Dim3 to_dim3(nb::handle size, std::string_view what) {
  if (!nb::isinstance<nb::tuple>(size) && !nb::isinstance<nb::list>(size))
    return {to_count(size, what)};
  const nb::tuple given(size);
  std::array<std::uint32_t, 3> sides{1, 1, 1};
  if (const std::size_t count = given.size(); count == 0 || count > sides.size())
    reject("{} has {} sides, but must have from 1 to 3", what, count);
  for (std::size_t i = 0; i < given.size(); ++i) sides[i] = to_count(given[i], what);
  return {sides[0], sides[1], sides[2]};
}

nb::object to_tuple(std::optional<Dim3> size) {
  if (!size) return nb::none();
  return nb::make_tuple(size->x, size->y, size->z);
}

void make_config(LaunchConfig* self, nb::handle grid, nb::handle block, nb::handle cluster,
                 nb::handle shared_bytes, bool cooperative, bool dependent_launch) {
  const auto config = LaunchConfig(Blocks{to_dim3(grid, "grid")}, to_dim3(block, "block"))
                          .with_shared_bytes(to_count(shared_bytes, "shared_bytes"))
                          .with_cooperative(cooperative)
                          .with_dependent_launch(dependent_launch);
  new (self)
      LaunchConfig(cluster.is_none() ? config : config.with_cluster(to_dim3(cluster, "cluster")));
}

nb::str describe_config(const LaunchConfig& config) {
  return nb::str(
             "LaunchConfig(grid={}, block={}, cluster={}, shared_bytes={}, cooperative={}, "
             "dependent_launch={})")
      .format(to_tuple(config.grid()), to_tuple(config.block()), to_tuple(config.cluster()),
              config.shared_bytes(), config.cooperative(), config.dependent_launch());
}

}  // namespace

void bind_kernels(nb::module_& module) {
  using Config = const LaunchConfig&;
  public_class<LaunchConfig>(module, "LaunchConfig")
      .def("__init__", &make_config, "grid"_a, "block"_a, nb::kw_only(), "cluster"_a = nb::none(),
           "shared_bytes"_a = 0, "cooperative"_a = false, "dependent_launch"_a = false)
      .def_prop_ro("grid", [](Config self) { return to_tuple(self.grid()); })
      .def_prop_ro("block", [](Config self) { return to_tuple(self.block()); })
      .def_prop_ro("cluster", [](Config self) { return to_tuple(self.cluster()); })
      .def_prop_ro("shared_bytes", &LaunchConfig::shared_bytes)
      .def_prop_ro("cooperative", &LaunchConfig::cooperative)
      .def_prop_ro("dependent_launch", &LaunchConfig::dependent_launch)
      .def(
          "__eq__", [](Config self, Config other) { return self == other; }, nb::is_operator())
      .def("__hash__", [](Config self) { return std::hash<LaunchConfig>()(self); })
      .def("__repr__", &describe_config);

  public_class<Launch>(module, "Launch")
      .def("rebind", [](const Launch& self, const nb::args& operands) {
        return self.rebind(Operands(operands).list());
      });

  public_class<Kernel>(module, "Kernel")
      .def("bind",
           [](const Kernel& self, Config config, const nb::args& arguments) {
             return self.bind(config, Arguments(arguments).list());
           })
      .def("max_cooperative_blocks", &Kernel::max_cooperative_blocks, "config"_a);

  public_class<Module>(module, "Module").def("kernel", &Module::kernel, "name"_a);
}

}  // namespace kiln::python
