/// @file
/// What a backend implements.
///
/// Throw a kiln::Error with the status that fits, and never from a destructor. The adapter turns
/// any other exception into a failure that names the plugin's file. An object is destroyed before
/// the one that made it, so it may refer to its maker.
///
/// In CMake, `kiln_add_plugin()` links the SDK, embeds the configs, adds the adapter from these
/// interfaces to the plugin ABI, and hides every symbol but `kiln_plugin_entry`.
/// `kiln_install_plugin()` installs the result where libkiln looks. A plugin never links libkiln.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kiln/plugin_abi.h"
#include "kiln/sdk/generator.hpp"

namespace kiln::backend {

struct Manifest {
  std::map<std::string, std::string> configs;  ///< YAML by name, such as "default".
  std::vector<std::string> families;           ///< The plugin's own.
  std::int32_t max_rank = std::numeric_limits<std::int32_t>::max();
  std::vector<std::string> compiler_variables;
  bool survives_fork = false;
};
void fields(auto& io, Manifest& m) {
  io(m.configs, m.families, m.max_rank, m.compiler_variables, m.survives_fork);
}

/// The rank of a device that is listed, but for which the backend cannot compile.
constexpr std::int32_t unusable_rank = -1;

struct DeviceDescription {
  std::int32_t index = 0;
  std::string name;
  std::string architecture;
  std::string driver;
  /// `auto` takes the highest: ptx 60, hip on AMD 50, cuda 40, hip on NVIDIA 30, opencl on a GPU
  /// 20, cpu 15, opencl on a CPU 10.
  std::int32_t rank = 0;
  bool is_cpu = false;
  bool has_f64 = false;
  std::uint64_t memory_bytes = 0;
  std::uint64_t cache_bytes = 0;  ///< Of the last level.
  bool uses_host_memory = false;  ///< Whether it can borrow any of the host's pointers.
};
void fields(auto& io, DeviceDescription& d) {
  io(d.index, d.name, d.architecture, d.driver, d.rank, d.is_cpu, d.has_f64, d.memory_bytes,
     d.cache_bytes, d.uses_host_memory);
}

struct Binary {
  Bytes code;
  Resources resources;
};
void fields(auto& io, Binary& b) { io(b.code, b.resources); }

/// Where a buffer lies, so that libkiln can check bounds, alignment and overlap.
struct Extent {
  void* handle = nullptr;
  /// Buffers can overlap only within one address space. Null for a device's flat space.
  void* space = nullptr;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  /// The address has no memory, but a captured graph may give it some. Only captures may use it.
  bool is_unmapped = false;
  bool is_read_only_to_kernels = false;
};
void fields(auto& io, Extent& e) {
  io(e.handle, e.space, e.address, e.size, e.is_unmapped, e.is_read_only_to_kernels);
}

/// A copy of `rows` runs of `row_bytes`. On the host's side, the handle is a pointer.
struct Copy {
  enum class Kind { upload, download, on_device };

  Kind kind = Kind::on_device;
  Memory to;
  std::uint64_t to_pitch = 0;
  Memory from;
  std::uint64_t from_pitch = 0;
  std::uint64_t row_bytes = 0;
  std::uint64_t rows = 0;
};
void fields(auto& io, Copy& c) {
  io(c.kind, c.to, c.to_pitch, c.from, c.from_pitch, c.row_bytes, c.rows);
}

struct Parameter {
  enum class Kind { unknown, value, pointer };

  Kind kind = Kind::unknown;
  std::uint64_t size = 0;  ///< 0 if unknown.
  /// Of the value, or of what it points to, as C or PTX names it. One that libkiln does not know,
  /// such as a struct's, takes any argument.
  std::string type{};
};
void fields(auto& io, Parameter& p) { io(p.kind, p.size, p.type); }

/// Empty if the backend cannot tell.
using ParameterList = std::optional<std::vector<Parameter>>;

/// What a kernel can be launched with on its device. libkiln checks every launch against it.
struct KernelDescription {
  static constexpr std::uint32_t any = 0xffff'ffff;

  Dim3 max_grid{any, any, any};
  Dim3 max_block{any, any, any};
  std::uint32_t max_threads = any;
  std::uint32_t max_shared_bytes = any;  ///< Dynamic, with any opt-in.
  std::uint32_t max_cluster_blocks = 0;  ///< 0 on a device without clusters.
  bool cooperative = false;
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;
};
void fields(auto& io, KernelDescription& k) {
  io(k.max_grid, k.max_block, k.max_threads, k.max_shared_bytes, k.max_cluster_blocks,
     k.cooperative, k.required_block, k.required_cluster);
}

/// One for each parameter of a kernel. The values last only as long as the call.
using Arguments = std::span<const kiln_abi_argument>;

struct DriverTiming {
  std::string function;  ///< Such as "cuLaunchKernelEx".
  double seconds = 0;    ///< For all the calls.
};
void fields(auto& io, DriverTiming& t) { io(t.function, t.seconds); }

class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

/// Destroying one must not take its memory from work that is already queued.
class Buffer : public Object {
 public:
  virtual Extent extent() const = 0;
};

class Event : public Object {
 public:
  virtual void* native() const { return nullptr; }
  virtual void synchronize() = 0;
  /// Both events are complete, and of this backend.
  virtual double seconds_since(const Event& start) const = 0;
};

class Stream : public Object {
 public:
  virtual void* native() const = 0;
  /// Queues a copy that is not empty. Host memory stays valid until the stream is synchronised.
  virtual void copy(const Copy& copy) = 0;
  virtual std::unique_ptr<Event> record() = 0;
  /// Holds back later work until an event of this device. Unless overridden, the host waits.
  virtual void wait(Event& event) { event.synchronize(); }
  virtual void synchronize() = 0;

  /// Work that is queued under one id runs in order, and so can share a workspace. Unless
  /// overridden, no two objects have the same, even if they borrow the same stream.
  virtual std::uint64_t id() const { return serial_; }
  /// Whether the caller is recording this stream's work into a graph of its own.
  virtual bool is_capturing() const { return false; }
  /// Keeps `needed` for as long as that graph can run. Any thread may then drop it, which calls no
  /// driver. Refuses unless overridden.
  virtual void give_to_capture(const std::shared_ptr<void>& needed);

 protected:
  /// A number that it has not returned before.
  static std::uint64_t next_serial();

 private:
  std::uint64_t serial_ = next_serial();
};

/// A launch config with its arguments.
class Launch : public Object {
 public:
  /// The hot path: it checks nothing and allocates nothing. `stream` is of the kernel's device.
  virtual void launch(Stream& stream) const = 0;
};

/// A kernel with its grid in the driver's own form. Threads share it.
class LaunchConfig : public Object {
 public:
  /// As hot a path as `Launch::launch`. The arguments match the kernel's description.
  virtual void launch(Stream& stream, Arguments arguments) const = 0;
  /// Unless overridden, the result keeps a copy of the arguments and passes it to `launch`.
  virtual std::unique_ptr<Launch> bind(Arguments arguments) const;

  /// How many such blocks the device can run at once. Asked only of a kernel that is described
  /// with clusters or as cooperative, and refuses unless overridden.
  virtual std::uint64_t resident_blocks() const;
  /// Times the bare driver call, as the peer in `kiln bench launch`. Refuses unless overridden.
  virtual DriverTiming time_driver(Stream& stream, Arguments arguments, int repeats) const;
};

class Kernel : public Object {
 public:
  /// Unless overridden: no limits, and neither clusters nor cooperative launches.
  virtual KernelDescription description() const { return {}; }
  /// Asked only of users' own kernels.
  virtual ParameterList parameters() const { return std::nullopt; }
  /// Builds the native form of a config that is within the description, and opts into what it
  /// needs. A dependent launch may be treated as a plain one.
  virtual std::unique_ptr<LaunchConfig> prepare(const kiln::LaunchConfig& config) = 0;
};

class Module : public Object {
 public:
  virtual std::unique_ptr<Kernel> kernel(const std::string& name) = 0;
};

class Graph : public Object {
 public:
  virtual void launch(Stream& stream) const = 0;
};

class Device : public Object {
 public:
  virtual DeviceDescription description() const = 0;
  virtual Target target() const = 0;
  virtual std::uint64_t free_memory() const = 0;

  virtual std::unique_ptr<Buffer> allocate(std::uint64_t bytes) = 0;
  /// Both refuse a handle of another device.
  virtual std::unique_ptr<Buffer> borrow_buffer(void* native) = 0;
  virtual std::unique_ptr<Stream> borrow_stream(void* native) = 0;
  virtual std::unique_ptr<Stream> create_stream() = 0;
  /// Refuses unless overridden.
  virtual std::unique_ptr<Event> borrow_event(void* native);

  virtual std::unique_ptr<Module> load(std::span<const std::byte> code) = 0;
  /// Runs `action` with this as the thread's current device, where the driver has such a thing.
  virtual void while_current(const std::function<void()>& action) { action(); }
  /// Unless overridden, a graph is a plain loop over its launches.
  virtual std::unique_ptr<Graph> create_graph(std::vector<const Launch*> launches);
};

class Backend : public Object {
 public:
  /// Throws `Status::unavailable`, with the reason, rather than return none.
  virtual std::vector<DeviceDescription> devices() = 0;
  virtual std::unique_ptr<Device> open(int index) = 0;
  virtual std::unique_ptr<Device> adopt(void* native_context, void* native_device) = 0;

  /// Needs no device. An empty name asks for the default.
  virtual Target target(const std::string& architecture) = 0;
  /// `device` is null for a target that was made from a name; a backend that cannot compile
  /// without one then returns no code. Runs on many threads at once.
  ///
  /// kiln caches the result under `Target::compiler`, so put the compiler's version and options
  /// there.
  virtual Binary compile(const std::string& source, const Target& target, Device* device) = 0;

  /// Kernel families beside the portable ones.
  virtual Families families() const { return {}; }
  /// The highest rank that a device can have. `auto` does not ask for this backend's devices, and
  /// so does not start its driver, once it has one that is as good.
  virtual std::int32_t max_rank() const { return Manifest().max_rank; }
  /// The environment variables that change what `compile` makes. Nothing is cached while one is
  /// set.
  virtual std::vector<std::string> compiler_variables() const { return {}; }
  /// Whether a child of `fork` can go on with the devices that its parent had opened.
  virtual bool survives_fork() const { return false; }
};

/// Each plugin defines this. It is called once, and must not open a vendor library.
std::unique_ptr<Backend> create_backend();

}  // namespace kiln::backend
