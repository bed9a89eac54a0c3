#include "runtime/arguments.hpp"

#include "fail.hpp"

namespace kiln {
namespace {

void check_argument(const std::string& kernel, std::size_t position,
                    const kiln_abi_argument& argument, const backend::Parameter& parameter) {
  using Kind = backend::Parameter::Kind;
  const bool is_value = argument.value != nullptr;
  if (parameter.kind == (is_value ? Kind::pointer : Kind::value)) {
    reject("argument {} of '{}' is a {}, but must be a {}", position, kernel,
           is_value ? "value" : "buffer", is_value ? "buffer" : "value");
  }
  const std::uint64_t size = is_value ? argument.size : sizeof(void*);
  if (parameter.size != 0 && size != parameter.size) {
    reject("argument {} of '{}' is a {} of {} bytes, but its parameter has {}", position, kernel,
           is_value ? "value" : "pointer", size, parameter.size);
  }
}

}  // namespace

CheckedArguments::CheckedArguments(const detail::KernelState& kernel, KernelArguments arguments) {
  for (const KernelArgument& argument : arguments) {
    if (argument.buffer() == nullptr) {
      add({.value = argument.value().data(), .size = argument.value().size()});
      continue;
    }
    const detail::BufferState& buffer = *state_of(*argument.buffer());
    if (const detail::DeviceState& owner = *buffer.allocation->device;
        &owner != kernel.device.get()) {
      check_device(*kernel.device, owner, fmt::format("argument {}", size_ + 1));
    }
    add({.buffer = buffer.allocation->extent.handle, .offset = buffer.offset});
  }
  check(kernel);
}

CheckedArguments::CheckedArguments(const detail::KernelState& kernel,
                                   std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    const Memory& memory = argument.memory;
    if (argument.kind == Argument::Kind::value) {
      add({.value = argument.value.data(), .size = argument.value.size()});
    } else if (kernel.device->target.dialect.buffer_offsets) {
      add({.buffer = memory.handle});
      add({.value = &memory.offset, .size = sizeof memory.offset});
    } else {
      add({.buffer = memory.handle, .offset = memory.offset});
    }
  }
  check(kernel);
}

void CheckedArguments::add(const kiln_abi_argument& argument) {
  if (size_ == arguments_.size())
    reject("there is an argument {}, but the limit is {}", size_ + 1, size_);
  arguments_[size_++] = argument;
}

void CheckedArguments::check(const detail::KernelState& kernel) const {
  const auto& parameters = kernel.parameters;
  if (!parameters) return;
  if (size_ != parameters->size()) {
    reject("'{}' takes {} arguments, but was given {}", kernel.name, parameters->size(), size_);
  }
  for (std::size_t i = 0; i < size_; ++i)
    check_argument(kernel.name, i + 1, arguments_[i], (*parameters)[i]);
}

}  // namespace kiln
