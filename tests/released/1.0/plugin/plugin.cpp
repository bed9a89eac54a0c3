// Stands for a plugin that was compiled in 1.0: it includes nothing of the kiln under test. Its
// device is the host, and its one family, `sparse`, interprets a product of one term in f64.
#include <chrono>
#include <span>

#include "plugin_abi.h"
#include "records.hpp"

/// Every kind of object in one.
struct kiln_abi_object {
  std::vector<char> memory;
  std::vector<kiln_abi_argument> arguments;
  std::vector<std::string> values;
  std::vector<kiln_abi_object*> launches;
  std::chrono::steady_clock::time_point made = std::chrono::steady_clock::now();
};

namespace abi_1_0 {
namespace {

using Handle = kiln_abi_object*;
using Reply = kiln_abi_reply*;

constexpr kiln_abi_status unsupported = 2;
constexpr U64 memory_bytes = 1 << 26;

std::string_view view(kiln_abi_bytes bytes) {
  return {static_cast<const char*>(bytes.data), bytes.size};
}

string encoded(const auto&... values) {
  string record;
  (put(record, values), ...);
  return record;
}

kiln_abi_status answer(Reply reply, const auto&... values) {
  const string record = encoded(values...);
  reply->write(reply->context, {record.data(), record.size()});
  return 0;
}

kiln_abi_status create(Handle* out, Reply reply, const auto&... values) {
  *out = new kiln_abi_object;
  return answer(reply, values...);
}

kiln_abi_status refuse(Reply reply, std::string_view message) {
  reply->write(reply->context, {message.data(), message.size()});
  return unsupported;
}

Description description() { return {0, "Released", "host", "1.0", 1, true, true, memory_bytes, 0}; }

Target host_target() {
  return {1, {}, "", "host", "none", {}, 0, 1, 0, 0, 16, 1, true, false, false, false};
}

kiln_abi_status generate(kiln_abi_bytes bytes, Reply reply) {
  std::string_view request = view(bytes);
  const auto [operation, record] = take<Problem>(request);
  const auto target = take<Target>(request);
  const auto [family, parameters] = take<Variant>(request);
  if (operation != "matmul" || target != host_target() || family != "sparse")
    return refuse(reply, "it cannot read the request");

  std::string_view fields = record;
  const auto product = take<Product>(fields);
  if (std::get<0>(product) != 1 || std::get<1>(product) != 0 || std::get<4>(product).size() != 1)
    return refuse(reply, "it takes version 1 of a product, with one term in f64");
  const Map<I64> layout{{"table_bytes", record.size()}};
  return answer(reply, Candidate{"interpret", {"product"}, {record}, 8, 1, layout});
}

kiln_abi_status bind(Handle /*device*/, kiln_abi_bytes bytes, Reply reply) {
  std::string_view request = view(bytes);
  take<string>(request);
  const auto layout = take<Map<I64>>(request);
  const auto [arrays, tables, scalars] = take<Operands>(request);
  const auto& [b, k, n, ldb] = arrays.at(0);
  const auto& [c, m, same_n, ldc] = arrays.at(1);
  const vector<Argument> arguments{{1, "", tables.at(0)},
                                   {1, "", b},
                                   {1, "", c},
                                   {0, encoded(layout.at(0).second, n, ldb, ldc), {}}};
  const LaunchConfig config{{1, 1, 1}, {1, 1, 1}, 0, false, false, {}};
  return answer(reply, Binding{{{0, config, arguments}}, 0});
}

void multiply(const kiln_abi_object& launch) {
  const auto address = [&](int i) {
    return static_cast<char*>(launch.arguments.at(i).buffer) + launch.arguments.at(i).offset;
  };
  std::string_view sizes = launch.values.at(0);
  std::string_view table(address(0), take<I64>(sizes));
  const auto [n, ldb, ldc] = tuple{take<I64>(sizes), take<I64>(sizes), take<I64>(sizes)};
  const auto [version, dtype, alpha, beta, terms, starts, columns, values] = take<Product>(table);
  const auto* b = reinterpret_cast<const double*>(address(1));
  auto* c = reinterpret_cast<double*>(address(2));
  for (I64 i = 0; i + 1 < std::ssize(starts); ++i) {
    for (I64 j = 0; j < n; ++j) {
      double sum = 0;
      for (I32 at = starts[i]; at < starts[i + 1]; ++at)
        sum += values[at] * b[columns[at] * ldb + j];
      c[i * ldc + j] = alpha * sum + (beta == 0 ? 0 : beta * c[i * ldc + j]);
    }
  }
}

kiln_abi_status copy(Handle /*stream*/, kiln_abi_bytes bytes, Reply /*reply*/) {
  std::string_view request = view(bytes);
  const auto [kind, to, to_pitch, from, from_pitch, row_bytes, rows] = take<Copy>(request);
  for (U64 row = 0; row < rows; ++row) {
    std::memcpy(std::get<0>(to) + std::get<1>(to) + row * to_pitch,
                std::get<0>(from) + std::get<1>(from) + row * from_pitch, row_bytes);
  }
  return 0;
}

kiln_abi_status allocate(Handle /*device*/, U64 bytes, Handle* buffer, Reply reply) {
  *buffer = new kiln_abi_object{.memory = vector<char>(bytes)};
  char* start = (*buffer)->memory.data();
  return answer(reply, Extent{start, nullptr, reinterpret_cast<U64>(start), bytes});
}

kiln_abi_status compile(Handle /*device*/, kiln_abi_bytes bytes, Reply reply) {
  std::string_view request = view(bytes);
  if (take<Target>(request) != host_target() || take<string>(request) != "interpret")
    return refuse(reply, "it compiles only its own kernel");
  return answer(reply, Binary{"code", {11, 12, 13, 14}});
}

kiln_abi_status find_kernel(Handle /*module*/, kiln_abi_bytes bytes, Handle* kernel, Reply reply) {
  std::string_view request = view(bytes);
  if (take<string>(request) != "product") return refuse(reply, "it has no such kernel");
  return create(kernel, reply, KernelDescription{{1, 1, 1}, {1, 1, 1}, 1, 0, 0, false, {}, {}},
                ParameterList{{{2, 8}, {2, 8}, {2, 8}, {1, 32}}});
}

kiln_abi_status prepare(Handle /*kernel*/, kiln_abi_bytes bytes, Handle* config, Reply reply) {
  std::string_view request = view(bytes);
  if (take<LaunchConfig>(request) != LaunchConfig{{1, 1, 1}, {1, 1, 1}, 0, false, false, {}})
    return refuse(reply, "it runs one thread");
  return create(config, reply);
}

kiln_abi_status bind_arguments(Handle /*config*/, const kiln_abi_argument* arguments, size_t count,
                               Handle* launch, Reply /*reply*/) {
  *launch = new kiln_abi_object{.arguments = {arguments, arguments + count}};
  for (const auto& [value, size, buffer, offset] : std::span(arguments, count)) {
    if (value != nullptr) (*launch)->values.emplace_back(static_cast<const char*>(value), size);
  }
  return 0;
}

kiln_abi_status launch(Handle /*stream*/, const Handle* launches, size_t count, Reply /*reply*/) {
  for (Handle bound : std::span(launches, count)) multiply(*bound);
  return 0;
}

kiln_abi_status create_graph(Handle /*device*/, const Handle* launches, size_t count, Handle* graph,
                             Reply /*reply*/) {
  *graph = new kiln_abi_object{.launches = {launches, launches + count}};
  return 0;
}

constexpr kiln_abi_plugin table{
    .struct_size = sizeof table,
    .major = 1,
    .minor = 0,
    .describe =
        [](Reply reply) {
          return answer(reply, Manifest{{{"default", "matmul: [{family: sparse}]"}}, {"sparse"}});
        },
    .target = [](kiln_abi_bytes, Reply reply) { return answer(reply, host_target()); },
    .generate = generate,
    .compile = compile,
    .devices = [](Reply reply) { return answer(reply, vector{description()}); },
    .open = [](I32, Handle* out,
               Reply reply) { return create(out, reply, description(), host_target()); },
    .release = [](Handle object) { delete object; },
    .free_memory = [](Handle, Reply reply) { return answer(reply, memory_bytes); },
    .allocate = allocate,
    .create_stream = [](Handle, Handle* out, Reply reply) { return create(out, reply, U64{0}); },
    .copy = copy,
    .synchronize_stream = [](Handle, Reply) { return 0; },
    .record = [](Handle, Handle* out, Reply reply) { return create(out, reply, U64{0}); },
    .synchronize_event = [](Handle, Reply) { return 0; },
    .elapsed =
        [](Handle start, Handle end, Reply reply) {
          return answer(reply, std::chrono::duration<double>(end->made - start->made).count());
        },
    .load = [](Handle, kiln_abi_bytes, Handle* out, Reply reply) { return create(out, reply); },
    .find_kernel = find_kernel,
    .bind = bind,
    .prepare = prepare,
    .bind_arguments = bind_arguments,
    .launch = launch,
    .create_graph = create_graph,
    .launch_graph =
        [](Handle stream, Handle graph, Reply reply) {
          return launch(stream, graph->launches.data(), graph->launches.size(), reply);
        },
};

}  // namespace
}  // namespace abi_1_0

const kiln_abi_plugin* kiln_plugin_entry() { return &abi_1_0::table; }
