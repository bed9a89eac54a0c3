// Users' own kernels.
#include <deque>
#include <span>
#include <vector>

#include "c_api/handles.hpp"
#include "c_api/matrices.hpp"
#include "runtime/state.hpp"

namespace kiln::c_api {
namespace {

LaunchConfig to_config(const kiln_launch_config* given) {
  const kiln_launch_config set = read(given, "config");
  const auto sides = [](const std::uint32_t* d) { return Dim3{d[0], d[1], d[2]}; };
  const LaunchConfig config =
      LaunchConfig(Blocks{sides(set.grid)}, sides(set.block))
          .with_shared_bytes(set.shared_bytes)
          .with_cooperative(to_flag(set.cooperative, "cooperative"))
          .with_dependent_launch(to_flag(set.dependent_launch, "dependent_launch"));
  return sides(set.cluster) == Dim3{0, 0, 0} ? config : config.with_cluster(sides(set.cluster));
}

}  // namespace

extern "C" {

KILN_API kiln_status kiln_compile(const kiln_device* device, const char* source,
                                  kiln_module** module) {
  return create(__func__, module,
                [&] { return get<Device>(device, "device").compile(not_null(source, "source")); });
}

KILN_API kiln_status kiln_load(const kiln_device* device, const void* code, size_t bytes,
                               kiln_module** module) {
  return create(__func__, module, [&] {
    const auto* first = static_cast<const std::byte*>(not_null(code, "code"));
    return get<Device>(device, "device").load({first, bytes});
  });
}

KILN_API kiln_status kiln_bind_kernel(const kiln_module* module, const char* name,
                                      const kiln_launch_config* config, size_t count,
                                      const kiln_argument* arguments, kiln_launch** launch) {
  return create(__func__, launch, [&] {
    const Kernel kernel = get<Module>(module, "module").kernel(not_null(name, "name"));
    const Device device(state_of(kernel)->device);
    std::deque<Matrix> matrices;  // They must not move, since the list refers to them.
    std::vector<KernelArgument> list;
    const auto add = [&](const kiln_argument* given, std::string_view place) {
      const kiln_argument argument = read(given, place);
      if ((argument.value == nullptr) == (argument.matrix == nullptr))
        reject("{} must have either a value or a matrix", place);
      if (argument.matrix != nullptr) {
        list.emplace_back(matrices.emplace_back(to_matrix(device, argument.matrix, place)));
      } else {
        const std::span bytes(static_cast<const std::byte*>(argument.value), argument.size);
        list.push_back(blaming(place, [&] { return KernelArgument::from_bytes(bytes); }));
      }
    };
    read_each(arguments, count, KILN_ABI_MAX_ARGUMENTS, "arguments", add);
    return kernel.bind(to_config(config), KernelArguments(list));
  });
}

}  // extern "C"
}  // namespace kiln::c_api
