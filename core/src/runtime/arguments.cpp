#include "runtime/arguments.hpp"

#include <algorithm>

#include "fail.hpp"
#include "runtime/layout.hpp"

namespace kiln {
namespace {

/// How `nullptr` arrives.
bool is_null_pointer(const kiln_abi_argument& argument) {
  const auto* bytes = static_cast<const char*>(argument.value);
  return bytes != nullptr && argument.size == sizeof(void*) &&
         std::count(bytes, bytes + argument.size, 0) == sizeof(void*);
}

void check_argument(const std::string& kernel, std::size_t position,
                    const kiln_abi_argument& argument, const backend::Parameter& parameter) {
  using Kind = backend::Parameter::Kind;
  const bool is_value = argument.value != nullptr;
  if (parameter.kind == (is_value ? Kind::pointer : Kind::value) && !is_null_pointer(argument)) {
    reject("argument {} of '{}' is a {}, but must be a {}", position, kernel,
           is_value ? "value" : "buffer", is_value ? "buffer" : "value");
  }
  const std::uint64_t size = is_value ? argument.size : sizeof(void*);
  if (parameter.size != 0 && size != parameter.size) {
    reject("argument {} of '{}' is a {} of {} bytes, but its parameter has {}", position, kernel,
           is_value ? "value" : "pointer", size, parameter.size);
  }
}

/// Any array may be taken as bytes, and one of 16-bit reals as the integers that hold their bits.
bool may_point_to(const NumberType& type, DType dtype) {
  if (type.bytes == 1) return true;
  if (type.bytes != size_of(dtype)) return false;
  if (type.bytes != 2) return type.is_real == (dtype != DType::i32);
  return !type.is_real || type.name.ends_with("bfloat16") == (dtype == DType::bf16);
}

/// Of a kernel from a user's source. Number, kinds and sizes have been checked.
void check_types(const detail::KernelState& kernel, KernelArguments arguments) {
  for (std::size_t i = 0; i < kernel.types.size(); ++i) {
    const KernelArgument& argument = arguments[i];
    const NumberType* type = kernel.types[i];
    const bool is_integer = detail::Access::is_integer(argument);
    const bool is_real = detail::Access::is_real(argument);
    if ((*kernel.parameters)[i].kind != backend::Parameter::Kind::pointer) {
      if (type == nullptr || !(type->is_real ? is_integer : is_real)) continue;
      reject("argument {} of '{}' is {}, but its parameter is {}: values are not converted", i + 1,
             kernel.name, is_real ? "a real" : "an integer", type->name);
    }
    if (is_integer || is_real)
      reject("argument {} of '{}' is a value, but must be a buffer", i + 1, kernel.name);
    const std::optional<ArgumentShape> shape = shape_of(argument);
    if (type == nullptr || !shape || may_point_to(*type, shape->dtype)) continue;
    reject(
        "argument {} of '{}' is a {} of {}, but its parameter points to {}: to reinterpret the "
        "bytes, pass its buffer or declare a void pointer",
        i + 1, kernel.name, argument.batch() != nullptr ? "batch" : "matrix", name_of(shape->dtype),
        type->name);
  }
}

/// What is wrong with an argument of a builder's kernel, or nothing.
std::string mismatch(const KernelArgument& argument, const detail::DeclaredParameter& parameter) {
  const Buffer* buffer = argument.buffer();
  if (parameter.is_pointer != (buffer != nullptr))
    return buffer != nullptr ? "a buffer" : "a value";
  if (buffer == nullptr) {
    const bool is_integer = detail::Access::is_integer(argument);
    const bool is_real = detail::Access::is_real(argument);
    const std::size_t bytes = argument.value().size();
    if (bytes == parameter.type_bytes && !(parameter.is_real ? is_integer : is_real)) return {};
    return fmt::format("{} of {} bytes",
                       is_integer ? "an integer"
                       : is_real  ? "a real"
                                  : "a value",
                       bytes);
  }
  if (const std::optional<ArgumentShape> shape = shape_of(argument)) {
    const std::string_view type = name_of(shape->dtype);
    const bool stands_in = shape->dtype == DType::i32 && parameter.type == "u32";
    if (type != parameter.type && !stands_in)
      return fmt::format("a {} of {}", argument.batch() != nullptr ? "batch" : "matrix", type);
  }
  if (address_of(*buffer) % parameter.type_bytes == 0) return {};
  return fmt::format("a buffer that is not aligned to {} bytes", parameter.type_bytes);
}

void check_declared(const detail::Declaration& declaration, KernelArguments arguments) {
  const auto& parameters = declaration.parameters;
  if (arguments.size() != parameters.size()) {
    reject("'{}' takes {} arguments, but was given {}", declaration.entry, parameters.size(),
           arguments.size());
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::string found = mismatch(arguments[i], parameters[i]);
    if (found.empty()) continue;
    reject("argument {} of '{}' is {}, but '{}' is {}{}", i + 1, declaration.entry, found,
           parameters[i].name, parameters[i].is_pointer ? "a pointer to " : "", parameters[i].type);
  }
}

}  // namespace

std::optional<ArgumentShape> shape_of(const KernelArgument& argument) {
  if (const Matrix* m = argument.matrix()) return {{m->dtype(), m->rows(), m->columns(), m->ld()}};
  if (const MatrixBatch* b = argument.batch())
    return {{b->dtype(), b->rows(), b->columns(), b->ld(), b->count(), b->stride()}};
  return std::nullopt;
}

CheckedArguments::CheckedArguments(const detail::KernelState& kernel, KernelArguments arguments) {
  for (const KernelArgument& argument : arguments) {
    if (argument.view() == nullptr) continue;
    reject("argument {} is a View, which only a plan takes: pass its buffer",
           &argument - arguments.data() + 1);
  }
  if (kernel.declaration) check_declared(*kernel.declaration, arguments);
  const bool has_offsets = kernel.declaration && kernel.device->target.dialect.buffer_offsets;
  for (const KernelArgument& argument : arguments) {
    if (argument.buffer() == nullptr) {
      add({.value = argument.value().data(), .size = argument.value().size()});
      continue;
    }
    const detail::BufferState& buffer = *state_of(*argument.buffer());
    if (const detail::DeviceState& owner = *buffer.allocation->device;
        &owner != kernel.device.get()) {
      check_device(*kernel.device, owner,
                   fmt::format("argument {}", &argument - arguments.data() + 1));
    }
    add({.buffer = buffer.allocation->extent.handle, .offset = has_offsets ? 0 : buffer.offset});
    if (has_offsets) add({.value = &buffer.offset, .size = sizeof buffer.offset});
  }
  check(kernel);
  if (!kernel.declaration) check_types(kernel, arguments);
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
