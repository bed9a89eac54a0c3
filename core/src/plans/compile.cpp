#include "kiln/generate.hpp"
#include "runtime/kernel.hpp"
#include "runtime/signatures.hpp"
#include "tuning/binary_cache.hpp"

namespace kiln {
namespace {

backend::Binary compile_on(const detail::DeviceState& device, const std::string& source) {
  return compile_cached(device.plugin, device.object.get(), device.target, source);
}

Module load_binary(const Device& device, const backend::Binary& binary) {
  const Module module = device.load(binary.code);
  state_of(module)->resources = binary.resources;
  return module;
}

/// Nothing if the probe, or the source itself, does not compile.
std::optional<backend::Binary> compile_probed(const detail::DeviceState& device,
                                              const std::string& source,
                                              std::span<const std::string> kernels) {
  try {
    return compile_on(device, source + signature_probe(kernels));
  } catch (const Error& error) {
    if (error.status() != Status::failed) throw;
    return std::nullopt;
  }
}

/// CUDA or HIP. One compile serves the kernels that the source plainly names. Any other takes one
/// more, when it is asked for.
Module compile_with_signatures(const Device& device, const std::string& source) {
  const detail::DeviceState* state = state_of(device).get();  // The module keeps it alive.
  std::optional<backend::Binary> binary = compile_probed(*state, source, kernels_named_in(source));
  if (!binary) binary = compile_on(*state, source);
  const Module module = load_binary(device, *binary);
  state_of(module)->parameters_in_source = [state, source, code = std::move(binary->code)](
                                               std::string_view kernel) -> backend::ParameterList {
    const std::string name(kernel);
    if (name.starts_with("_Z")) return parameters_in_mangled_name(name);
    if (auto known = parameters_from_probe(as_text(code), name)) return known;
    const auto again = compile_probed(*state, source, std::span(&name, 1));
    return again ? parameters_from_probe(as_text(again->code), name) : std::nullopt;
  };
  return module;
}

}  // namespace

Module Device::compile(std::string_view source) const {
  const std::string text(source);
  if (state_->target.dialect.entry.find("__global__") != std::string::npos)
    return compile_with_signatures(*this, text);
  const Module module = load_binary(*this, compile_on(*state_, text));
  if (state_->target.language == Language::ptx)
    state_of(module)->parameters_in_source = std::bind_front(parameters_in_ptx, text);
  return module;
}

CompiledSource compile(std::string_view source, std::string_view backend,
                       std::string_view architecture) {
  const Target target = detail::target_of(backend, architecture);
  backend::Binary binary =
      compile_cached(Plugin::load(backend), nullptr, target, std::string(source));
  return {std::move(binary.code), binary.resources};
}

const Target& detail::target_of(const Device& device) { return state_of(device)->target; }

Target detail::target_of(std::string_view backend, std::string_view architecture) {
  const Plugin& plugin = Plugin::load(backend);
  const Plugin::VendorCall call(plugin);
  return plugin.call(&kiln_abi_plugin::target, abi_bytes(architecture)).as<Target>();
}

Kernel detail::compile_declared(const Device& device, std::string_view source,
                                Declaration declaration) {
  const Module module = load_binary(device, compile_on(*state_of(device), std::string(source)));
  ModuleState& state = *state_of(module);
  state.resources.shared_bytes = declaration.shared_bytes;
  state.declaration = std::move(declaration);
  return find_kernel(module, state.declaration->entry, Author::generator);
}

}  // namespace kiln
