// Joins the builder to libkiln, which it hands printed source.
#include "builder/declared.hpp"
#include "codegen/print.hpp"
#include "codegen/recording.hpp"
#include "fail.hpp"
#include "kiln/builder.hpp"

namespace kiln::builder {
namespace {

struct Printed {
  std::string text;
  detail::Declaration declaration;
};

codegen::Source print_or_refuse(const ir::Kernel& kernel, const std::string& name,
                                const Target& target) {
  try {
    return codegen::print(kernel, target);
  } catch (const Error& error) {
    fail(error.status(), "'{}' does not suit {}: {}", name, target.architecture, error.what());
  }
}

Printed print(const Builder& builder, const Target& target) {
  ir::Kernel kernel = detail::Recording::of(builder).finished();
  const std::string name = kernel.name;
  kernel.name = "kiln_" + name;  // Whatever a language reserves, it is not this.
  codegen::Source source = print_or_refuse(kernel, name, target);

  detail::Declaration declaration{
      .entry = kernel.name,
      .threads = static_cast<std::uint32_t>(kernel.threads),
      .shared_bytes = static_cast<std::uint32_t>(source.shared_bytes),
      .dynamic_shared_bytes = static_cast<std::uint32_t>(source.dynamic_shared_bytes)};
  for (const ir::Parameter& parameter : kernel.parameters) {
    const Type type = parameter.value.type;
    declaration.parameters.push_back(
        {.name = parameter.name,
         .type = std::string(ir::name_of(type.scalar)),
         .type_bytes = static_cast<std::size_t>(ir::size_of(type.scalar)),
         .is_real = ir::is_float(type.scalar),
         .is_pointer = type.is_pointer()});
  }
  return {std::move(source.text), std::move(declaration)};
}

}  // namespace

Kernel compile(const Builder& kernel, const Device& device) {
  Printed printed = print(kernel, detail::target_of(device));
  return detail::compile_declared(device, printed.text, std::move(printed.declaration));
}

GeneratedKernel generate(const Builder& kernel, const GenerateOptions& options) {
  if (!options.variant.empty())
    reject("a builder's kernel has no variants, but '{}' was asked for", options.variant);
  const Target target = detail::target_of(options.backend, options.architecture);
  const auto [text, declaration] = print(kernel, target);
  CompiledSource compiled;
  if (options.compile) {
    compiled = kiln::compile(text, options.backend, options.architecture);
    compiled.resources.shared_bytes = declaration.shared_bytes;
  }
  return {.source = text,
          .architecture = target.architecture,
          .extension = target.language == Language::ptx ? "ptx" : target.dialect.extension,
          .entries = {declaration.entry},
          .layout = {{"threads", declaration.threads},
                     {"shared_bytes", declaration.dynamic_shared_bytes}},
          .binary = std::move(compiled.binary),
          .resources = compiled.resources};
}

}  // namespace kiln::builder
