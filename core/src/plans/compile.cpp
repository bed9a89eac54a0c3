#include "kiln/generate.hpp"
#include "runtime/kernel.hpp"
#include "tuning/binary_cache.hpp"

namespace kiln {

Module Device::compile(std::string_view source) const {
  const backend::Binary binary =
      compile_cached(state_->plugin, state_->object.get(), state_->target, std::string(source));
  const Module module = load(binary.code);
  state_of(module)->resources = binary.resources;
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
  return Plugin::load(backend).call(&kiln_abi_plugin::target, abi_bytes(architecture)).as<Target>();
}

Kernel detail::compile_declared(const Device& device, std::string_view source,
                                Declaration declaration) {
  const Module module = device.compile(source);
  ModuleState& state = *state_of(module);
  state.resources.shared_bytes = declaration.shared_bytes;
  state.declaration = std::move(declaration);
  return find_kernel(module, state.declaration->entry, Author::generator);
}

}  // namespace kiln
