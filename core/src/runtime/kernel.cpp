#include "runtime/kernel.hpp"

#include "fail.hpp"
#include "runtime/config_checks.hpp"
#include "runtime/signatures.hpp"

namespace kiln {
namespace {

Object prepare(const detail::KernelState& kernel, const LaunchConfig& checked) {
  return kernel.device->plugin
      .create(&kiln_abi_plugin::prepare, kernel.object.get(), abi_bytes(wire::encode(checked)))
      .object;
}

std::uint64_t resident_blocks(const detail::KernelState& kernel, const Object& config) {
  return kernel.device->plugin.call(&kiln_abi_plugin::resident_blocks, config.get())
      .as<std::uint64_t>();
}

/// The driver has the last word on the parameters' number and sizes.
void add_types(backend::ParameterList& from_driver, backend::ParameterList from_source) {
  if (!from_source || (from_driver && from_driver->size() != from_source->size())) return;
  for (std::size_t i = 0; from_driver && i < from_driver->size(); ++i)
    (*from_source)[i].size = (*from_driver)[i].size;
  from_driver = std::move(from_source);
}

}  // namespace

Module Device::load(std::span<const std::byte> code) const {
  if (code.empty()) reject("cannot load a module of 0 bytes");
  const Plugin::VendorCall call(state_->plugin);
  auto loaded =
      state_->plugin.create(&kiln_abi_plugin::load, state_->object.get(), abi_bytes(code));
  auto module = std::make_shared<detail::ModuleState>(state_, std::move(loaded.object));
  const std::string_view text = as_text(code);
  const bool is_ptx = text.find('\0') >= text.size() - 1;
  if (is_ptx) {
    module->parameters_in_source = std::bind_front(parameters_in_ptx, std::string(text));
  } else {
    module->parameters_in_source = [](std::string_view name) {
      return parameters_in_mangled_name(std::string(name));
    };
  }
  return Module(std::move(module));
}

Kernel find_kernel(const Module& module, std::string_view name, Author author) {
  const auto& state = state_of(module);
  const std::scoped_lock lock(state->mutex);
  auto known = state->kernels.find(name);
  if (known == state->kernels.end()) {
    const Bytes request = wire::encode(std::string(name), author == Author::user);
    auto found = state->device->plugin.create(&kiln_abi_plugin::find_kernel, state->object.get(),
                                              abi_bytes(request));
    auto kernel = std::make_unique<detail::KernelState>(state->device, std::string(name),
                                                        std::move(found.object));
    wire::decode(found.reply.record, kernel->description, kernel->parameters);
    if (author == Author::user) add_types(kernel->parameters, state->parameters_in_source(name));
    for (const backend::Parameter& parameter :
         kernel->parameters.value_or(std::vector<backend::Parameter>()))
      kernel->types.push_back(find_number_type(parameter.type));
    kernel->resources = state->resources;
    kernel->declaration = state->declaration;
    known = state->kernels.emplace(name, std::move(kernel)).first;
  }
  return Kernel({state, known->second.get()});
}

Kernel Module::kernel(std::string_view name) const {
  return find_kernel(*this, name, Author::user);
}

const Resources& Kernel::resources() const { return state_->resources; }

std::uint64_t Kernel::max_cooperative_blocks(const LaunchConfig& config) const {
  check_cooperative_support(*state_);
  // The grid is what the caller wants to learn, so one cluster stands in for it.
  const std::optional<Dim3> cluster =
      config.cluster() ? config.cluster() : state_->description.required_cluster;
  LaunchConfig probe = LaunchConfig(Blocks{cluster.value_or(Dim3())}, config.block())
                           .with_shared_bytes(config.shared_bytes());
  if (cluster) probe = probe.with_cluster(*cluster);
  return resident_blocks(*state_, prepare(*state_, check_limits(*state_, probe)));
}

NativeConfig native_config(const detail::KernelState& kernel, const LaunchConfig& config) {
  kernel.device->plugin.check_not_inherited();  // Another thread may have held the cache's lock.
  return kernel.configs.get(config, [&] {
    const LaunchConfig checked = check_limits(kernel, config);
    Object native = prepare(kernel, checked);
    if (checked.cooperative() || checked.cluster()) {
      check_occupancy(kernel, checked, resident_blocks(kernel, native));
    }
    return NativeConfig(std::move(native));
  });
}

void add_kernel(detail::LaunchState& launch, const Kernel& kernel, NativeConfig config,
                const CheckedArguments& arguments) {
  auto bound = launch.device->plugin.create(&kiln_abi_plugin::bind_arguments, config.get(),
                                            arguments.data(), arguments.size());
  launch.kernels.push_back({state_of(kernel), std::move(config), std::move(bound.object)});
  launch.submission.push_back(launch.kernels.back().object.get());
}

}  // namespace kiln
