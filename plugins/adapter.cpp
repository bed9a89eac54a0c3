// Turns a backend's C++ interfaces into the plugin ABI's table. kiln_add_plugin() compiles this
// file into every plugin, with that plugin's configs.
#include <cstring>
#include <new>
#include <type_traits>

#include "kiln/plugin_abi.h"
#include "kiln/sdk/backend.hpp"

namespace kiln::backend {
namespace {

using Handle = kiln_abi_object*;
using Reply = kiln_abi_reply*;

// Neither is ever destroyed: users' objects may be released during exit.
Backend& backend() {
  static Backend* const instance = create_backend().release();
  return *instance;
}

const Families& families() {
  static const auto* const instance = new Families(backend().families());
  return *instance;
}

template <class T>
T& as(Handle handle) {
  return static_cast<T&>(*reinterpret_cast<Object*>(handle));
}

void hand_over(std::unique_ptr<Object> object, Handle* out) {
  *out = reinterpret_cast<Handle>(object.release());
}

std::span<const std::byte> view(kiln_abi_bytes bytes) {
  return {static_cast<const std::byte*>(bytes.data), bytes.size};
}

std::string text(kiln_abi_bytes bytes) {
  return {static_cast<const char*>(bytes.data), bytes.size};
}

kiln_abi_status report(Reply reply, Status status, std::string_view message) {
  reply->write(reply->context, {message.data(), message.size()});
  return static_cast<kiln_abi_status>(status);
}

/// Runs `body`, and replies with the record that it returns or the exception that it throws.
template <class Body>
kiln_abi_status serve(Reply reply, const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else {
      const Bytes record = body();
      reply->write(reply->context, {record.data(), record.size()});
    }
    return 0;
  } catch (const ParameterError& error) {
    return report(reply, error.status(), error.what() + ('\0' + error.parameter()));
  } catch (const Error& error) {
    return report(reply, error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report(reply, Status::out_of_memory, "out of host memory");
  } catch (const std::exception& error) {
    return report(reply, Status::failed, error.what());
  } catch (...) {
    return report(reply, Status::failed, "the plugin threw an unknown exception");
  }
}

Bytes identity(const Device& device) { return wire::encode(device.description(), device.target()); }
Bytes identity(const Buffer& buffer) { return wire::encode(buffer.extent()); }
Bytes identity(const Stream& stream) { return wire::encode(stream.native()); }
Bytes identity(const Event& event) { return wire::encode(event.native()); }

Bytes identity(const Object& /*object*/) { return {}; }

/// Hands over the object that `make` returns, and replies with what libkiln needs to know of it.
kiln_abi_status create(Handle* out, Reply reply, const auto& make) {
  return serve(reply, [&] {
    auto object = make();
    Bytes record = identity(*object);
    hand_over(std::move(object), out);
    return record;
  });
}

kiln_abi_status describe(Reply reply) {
  return serve(reply, [] {
    Manifest manifest;
    manifest.configs = {
#include "embedded_configs.inc"
    };
    for (const auto& [name, generator] : families()) manifest.families.push_back(name);
    manifest.max_rank = backend().max_rank();
    manifest.compiler_variables = backend().compiler_variables();
    manifest.survives_fork = backend().survives_fork();
    return wire::encode(manifest);
  });
}

kiln_abi_status target(kiln_abi_bytes architecture, Reply reply) {
  return serve(reply, [&] { return wire::encode(backend().target(text(architecture))); });
}

kiln_abi_status generate(kiln_abi_bytes request, Reply reply) {
  return serve(reply, [&] {
    Problem problem;
    Target target;
    Variant variant;
    wire::decode(view(request), problem, target, variant);
    return wire::encode(
        families().at(variant.family)->generate(problem, target, variant.parameters));
  });
}

kiln_abi_status compile(Handle device, kiln_abi_bytes request, Reply reply) {
  return serve(reply, [&] {
    Target target;
    std::string source;
    wire::decode(view(request), target, source);
    return wire::encode(
        backend().compile(source, target, device != nullptr ? &as<Device>(device) : nullptr));
  });
}

kiln_abi_status devices(Reply reply) {
  return serve(reply, [] { return wire::encode(backend().devices()); });
}

kiln_abi_status open(int32_t index, Handle* device, Reply reply) {
  return create(device, reply, [&] { return backend().open(index); });
}

kiln_abi_status adopt(void* native_context, void* native_device, Handle* device, Reply reply) {
  return create(device, reply, [&] { return backend().adopt(native_context, native_device); });
}

void release(Handle object) { delete &as<Object>(object); }

kiln_abi_status free_memory(Handle device, Reply reply) {
  return serve(reply, [&] { return wire::encode(as<Device>(device).free_memory()); });
}

kiln_abi_status allocate(Handle device, uint64_t bytes, Handle* buffer, Reply reply) {
  return create(buffer, reply, [&] { return as<Device>(device).allocate(bytes); });
}

kiln_abi_status borrow_buffer(Handle device, void* native, Handle* buffer, Reply reply) {
  return create(buffer, reply, [&] { return as<Device>(device).borrow_buffer(native); });
}

kiln_abi_status create_stream(Handle device, Handle* stream, Reply reply) {
  return create(stream, reply, [&] { return as<Device>(device).create_stream(); });
}

kiln_abi_status borrow_stream(Handle device, void* native, Handle* stream, Reply reply) {
  return create(stream, reply, [&] { return as<Device>(device).borrow_stream(native); });
}

kiln_abi_status copy(Handle stream, kiln_abi_bytes request, Reply reply) {
  return serve(reply, [&] {
    Copy copy;
    wire::decode(view(request), copy);
    as<Stream>(stream).copy(copy);
  });
}

kiln_abi_status synchronize_stream(Handle stream, Reply reply) {
  return serve(reply, [&] { as<Stream>(stream).synchronize(); });
}

kiln_abi_status record(Handle stream, Handle* event, Reply reply) {
  return create(event, reply, [&] { return as<Stream>(stream).record(); });
}

kiln_abi_status borrow_event(Handle device, void* native, Handle* event, Reply reply) {
  return create(event, reply, [&] { return as<Device>(device).borrow_event(native); });
}

kiln_abi_status wait(Handle stream, Handle event, Reply reply) {
  return serve(reply, [&] { as<Stream>(stream).wait(as<Event>(event)); });
}

kiln_abi_status synchronize_event(Handle event, Reply reply) {
  return serve(reply, [&] { as<Event>(event).synchronize(); });
}

kiln_abi_status elapsed(Handle start, Handle end, Reply reply) {
  return serve(reply, [&] { return wire::encode(as<Event>(end).seconds_since(as<Event>(start))); });
}

kiln_abi_status load(Handle device, kiln_abi_bytes code, Handle* module, Reply reply) {
  return create(module, reply, [&] { return as<Device>(device).load(view(code)); });
}

kiln_abi_status find_kernel(Handle module, kiln_abi_bytes request, Handle* kernel, Reply reply) {
  return serve(reply, [&] {
    std::string name;
    bool with_parameters = false;
    wire::decode(view(request), name, with_parameters);
    auto found = as<Module>(module).kernel(name);
    Bytes record =
        wire::encode(found->description(), with_parameters ? found->parameters() : ParameterList());
    hand_over(std::move(found), kernel);
    return record;
  });
}

kiln_abi_status bind(Handle device, kiln_abi_bytes request, Reply reply) {
  return serve(reply, [&] {
    std::string family;
    Parameters layout;
    Operands operands;
    wire::decode(view(request), family, layout, operands);
    Device& owner = as<Device>(device);
    Binding binding;
    // Encoding a tensor map, for one, needs a context.
    owner.while_current(
        [&] { binding = families().at(family)->bind(owner.target(), layout, operands); });
    return wire::encode(binding);
  });
}

kiln_abi_status prepare(Handle kernel, kiln_abi_bytes request, Handle* config, Reply reply) {
  return create(config, reply, [&] {
    kiln::LaunchConfig shape;
    wire::decode(view(request), shape);
    return as<Kernel>(kernel).prepare(shape);
  });
}

kiln_abi_status resident_blocks(Handle config, Reply reply) {
  return serve(reply, [&] { return wire::encode(as<LaunchConfig>(config).resident_blocks()); });
}

kiln_abi_status bind_arguments(Handle config, const kiln_abi_argument* arguments, size_t count,
                               Handle* launch, Reply reply) {
  return create(launch, reply, [&] { return as<LaunchConfig>(config).bind({arguments, count}); });
}

kiln_abi_status launch(Handle stream, const Handle* launches, size_t count, Reply reply) {
  return serve(reply, [&] {
    for (Handle bound : std::span(launches, count)) as<Launch>(bound).launch(as<Stream>(stream));
  });
}

kiln_abi_status launch_unbound(Handle stream, Handle config, const kiln_abi_argument* arguments,
                               size_t count, Reply reply) {
  return serve(reply,
               [&] { as<LaunchConfig>(config).launch(as<Stream>(stream), {arguments, count}); });
}

kiln_abi_status while_current(Handle device, void (*action)(void*), void* context, Reply reply) {
  return serve(reply, [&] { as<Device>(device).while_current([&] { action(context); }); });
}

kiln_abi_status time_driver(Handle stream, Handle config, const kiln_abi_argument* arguments,
                            size_t count, int32_t repeats, Reply reply) {
  return serve(reply, [&] {
    return wire::encode(
        as<LaunchConfig>(config).time_driver(as<Stream>(stream), {arguments, count}, repeats));
  });
}

kiln_abi_status create_graph(Handle device, const Handle* launches, size_t count, Handle* graph,
                             Reply reply) {
  return create(graph, reply, [&] {
    std::vector<const Launch*> sequence;
    for (Handle bound : std::span(launches, count)) sequence.push_back(&as<Launch>(bound));
    return as<Device>(device).create_graph(std::move(sequence));
  });
}

kiln_abi_status launch_graph(Handle stream, Handle graph, Reply reply) {
  return serve(reply, [&] { as<Graph>(graph).launch(as<Stream>(stream)); });
}

kiln_abi_status stream_id(Handle stream, uint64_t* id, Reply reply) {
  return serve(reply, [&] { *id = as<Stream>(stream).id(); });
}

kiln_abi_status is_capturing(Handle stream, int32_t* capturing, Reply reply) {
  return serve(reply, [&] { *capturing = as<Stream>(stream).is_capturing() ? 1 : 0; });
}

kiln_abi_status give_to_capture(Handle stream, void (*abandon)(void*), void* context, Reply reply) {
  return serve(reply, [&] { as<Stream>(stream).give_to_capture({context, abandon}); });
}

constexpr kiln_abi_plugin table{
    .struct_size = sizeof(kiln_abi_plugin),
    .version = KILN_ABI_VERSION,
    .describe = describe,
    .target = target,
    .generate = generate,
    .compile = compile,
    .devices = devices,
    .open = open,
    .adopt = adopt,
    .release = release,
    .free_memory = free_memory,
    .allocate = allocate,
    .borrow_buffer = borrow_buffer,
    .create_stream = create_stream,
    .borrow_stream = borrow_stream,
    .copy = copy,
    .synchronize_stream = synchronize_stream,
    .record = record,
    .borrow_event = borrow_event,
    .wait = wait,
    .synchronize_event = synchronize_event,
    .elapsed = elapsed,
    .load = load,
    .find_kernel = find_kernel,
    .bind = bind,
    .prepare = prepare,
    .resident_blocks = resident_blocks,
    .bind_arguments = bind_arguments,
    .launch = launch,
    .launch_unbound = launch_unbound,
    .while_current = while_current,
    .time_driver = time_driver,
    .create_graph = create_graph,
    .launch_graph = launch_graph,
    .stream_id = stream_id,
    .is_capturing = is_capturing,
    .give_to_capture = give_to_capture,
};

}  // namespace
}  // namespace kiln::backend

const kiln_abi_plugin* kiln_plugin_entry() { return &kiln::backend::table; }
