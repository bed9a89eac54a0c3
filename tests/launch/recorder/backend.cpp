// A plugin for devices that are not at hand: see machine.hpp.
#include <cstdlib>

#include "fail.hpp"
#include "machine.hpp"
#include "runtime/borrowed_pointer.hpp"

namespace kiln::test {
namespace {

void count(std::atomic<int>& counter, int change = 1) {
  counter.fetch_add(change, std::memory_order_relaxed);
}

/// Counts an object while it lives.
class Alive {
 public:
  explicit Alive(std::atomic<int>& counter) : counter_(counter) { count(counter_); }
  Alive(const Alive&) = delete;
  Alive& operator=(const Alive&) = delete;
  ~Alive() { count(counter_, -1); }

 private:
  std::atomic<int>& counter_;
};

template <class Interface>
class Recorded : public Interface {
 public:
  explicit Recorded(Machine& machine) : machine_(machine) {}

 protected:
  /// Every function starts with this.
  Machine& called() const {
    count(machine_.calls);
    return machine_;
  }

 private:
  Machine& machine_;
};

class Buffer final : public Recorded<backend::Buffer> {
 public:
  Buffer(Machine& machine, std::uint64_t bytes)
      : Recorded(machine),
        alive_(machine.live_buffers),
        data_(std::aligned_alloc(256, (bytes + 255) / 256 * 256), std::free),
        bytes_(bytes) {}

  backend::Extent extent() const override {
    called();
    return {.handle = data_.get(),
            .address = reinterpret_cast<std::uintptr_t>(data_.get()),
            .size = bytes_};
  }

 private:
  Alive alive_;
  std::unique_ptr<void, void (*)(void*)> data_;
  std::uint64_t bytes_;
};

class Event final : public Recorded<backend::Event> {
 public:
  using Recorded::Recorded;
  void synchronize() override { called(); }
  double seconds_since(const backend::Event& /*start*/) const override {
    return 1e-3;  // Nothing runs, so all work takes equally long.
  }
};

class Stream final : public Recorded<backend::Stream> {
 public:
  using Recorded::Recorded;
  void* native() const override { return &called(); }
  void copy(const backend::Copy& /*copy*/) override { called(); }
  std::unique_ptr<backend::Event> record() override { return std::make_unique<Event>(called()); }
  void synchronize() override { called(); }
  bool is_capturing() const override { return called().capture != nullptr; }
  void give_to_capture(const std::shared_ptr<void>& needed) override {
    called().capture->push_back(needed);
  }
};

class NativeConfig final : public Recorded<backend::LaunchConfig> {
 public:
  NativeConfig(Machine& machine, const kiln::LaunchConfig& config)
      : Recorded(machine), alive_(machine.live_configs), config_(config) {}

  void launch(backend::Stream& /*stream*/, backend::Arguments arguments) const override {
    Machine& machine = called();
    count(machine.launches);
    if (!machine.keeps_submissions) return;
    Machine::Submission submission{config_};
    for (const kiln_abi_argument& a : arguments) {
      submission.arguments.push_back(
          a.value != nullptr
              ? bytes_of(std::span(static_cast<const std::byte*>(a.value), a.size))
              : Argument::of(reinterpret_cast<std::uintptr_t>(a.buffer) + a.offset).value);
    }
    const std::scoped_lock lock(machine.mutex);
    machine.submissions.push_back(std::move(submission));
  }

  std::uint64_t resident_blocks() const override {
    Machine& machine = called();
    count(machine.occupancy_queries);
    return machine.resident_blocks;
  }

 private:
  Alive alive_;
  kiln::LaunchConfig config_;
};

class Kernel final : public Recorded<backend::Kernel> {
 public:
  using Recorded::Recorded;
  backend::KernelDescription description() const override { return called().kernel; }
  backend::ParameterList parameters() const override { return called().parameters; }

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config) override {
    Machine& machine = called();
    count(machine.prepares);
    return std::make_unique<NativeConfig>(machine, config);
  }
};

class Module final : public Recorded<backend::Module> {
 public:
  explicit Module(Machine& machine) : Recorded(machine), alive_(machine.live_modules) {}
  std::unique_ptr<backend::Kernel> kernel(const std::string& /*name*/) override {
    return std::make_unique<Kernel>(called());
  }

 private:
  Alive alive_;
};

Target recorder_target() {
  return {.language = Language::ptx,
          .ptx_version = "8.0",
          .architecture = "sm_90",
          .max_threads = 1024,
          .max_shared_bytes = 232'448,
          .has_f64 = true};
}

class Device final : public Recorded<backend::Device> {
 public:
  using Recorded::Recorded;

  backend::DeviceDescription description() const override {
    called();
    return {.name = "Recorder", .has_f64 = true, .memory_bytes = std::uint64_t{80} << 30};
  }

  Target target() const override {
    called();
    return recorder_target();
  }

  std::uint64_t free_memory() const override { return called().free_bytes; }

  std::unique_ptr<backend::Buffer> allocate(std::uint64_t bytes) override {
    Machine& machine = called();
    count(machine.allocations);
    if (machine.allocations.load(std::memory_order_relaxed) == machine.failing_allocation)
      fail(Status::out_of_memory, "the recorder has no room for {} bytes", bytes);
    machine.allocated_bytes.fetch_add(bytes, std::memory_order_relaxed);
    return std::make_unique<Buffer>(machine, bytes);
  }

  std::unique_ptr<backend::Buffer> borrow_buffer(void* native) override {
    return std::make_unique<backend::BorrowedBuffer>(
        backend::Extent{.handle = native,
                        .address = reinterpret_cast<std::uintptr_t>(native),
                        .size = 1 << 20,
                        .is_unmapped = !called().borrowed_memory_is_mapped});
  }
  std::unique_ptr<backend::Stream> borrow_stream(void* /*native*/) override {
    refuse("the recorder borrows no streams");
  }
  std::unique_ptr<backend::Stream> create_stream() override {
    return std::make_unique<Stream>(called());
  }
  std::unique_ptr<backend::Module> load(std::span<const std::byte> /*code*/) override {
    return std::make_unique<Module>(called());
  }
};

/// Like a TMA kernel, it needs aligned rows and a workspace. Its arguments are B, C and that.
class WithWorkspace final : public Generator {
 public:
  Candidate generate(const Problem& /*problem*/, const Target& /*target*/,
                     const Parameters& /*parameters*/) const override {
    return {.source = "with-workspace", .entries = {"product"}, .alignment = 64};
  }

  Binding bind(const Target& /*target*/, const Parameters& /*layout*/,
               const Operands& operands) const override {
    KernelCall call;
    for (const Array& array : operands.arrays) call.arguments.push_back(Argument::of(array.memory));
    call.arguments.push_back({Argument::Kind::workspace});
    return {{call}, 4};
  }
};

class Backend final : public backend::Backend {
 public:
  std::vector<backend::DeviceDescription> devices() override {
    fail(Status::unavailable, "the recorder can only be adopted");
  }
  std::unique_ptr<backend::Device> open(int /*index*/) override {
    fail(Status::unavailable, "the recorder can only be adopted");
  }
  std::unique_ptr<backend::Device> adopt(void* context, void* /*device*/) override {
    return std::make_unique<Device>(*static_cast<Machine*>(context));
  }

  Target target(const std::string& /*architecture*/) override { return recorder_target(); }
  backend::Binary compile(const std::string& source, const Target& /*target*/,
                          backend::Device* /*device*/) override {
    return {bytes_of(std::span(source))};
  }

  Families families() const override {
    Families all;
    all.emplace("with-workspace", std::make_unique<WithWorkspace>());
    return all;
  }
};

}  // namespace
}  // namespace kiln::test

std::unique_ptr<kiln::backend::Backend> kiln::backend::create_backend() {
  return std::make_unique<test::Backend>();
}
