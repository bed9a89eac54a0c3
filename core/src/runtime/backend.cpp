#include "kiln/sdk/backend.hpp"

#include <atomic>
#include <utility>

#include "fail.hpp"

namespace kiln::backend {
namespace {

class StoredLaunch final : public Launch {
 public:
  StoredLaunch(const LaunchConfig& config, Arguments arguments)
      : config_(config), arguments_(arguments.begin(), arguments.end()) {
    values_.reserve(arguments.size());
    for (kiln_abi_argument& argument : arguments_) {
      if (argument.value == nullptr) continue;
      const auto* first = static_cast<const std::byte*>(argument.value);
      argument.value = values_.emplace_back(first, first + argument.size).data();
    }
  }

  void launch(Stream& stream) const override { config_.launch(stream, arguments_); }

 private:
  const LaunchConfig& config_;
  std::vector<kiln_abi_argument> arguments_;
  std::vector<Bytes> values_;
};

class LoopGraph final : public Graph {
 public:
  explicit LoopGraph(std::vector<const Launch*> launches) : launches_(std::move(launches)) {}

  void launch(Stream& stream) const override {
    for (const Launch* bound : launches_) bound->launch(stream);
  }

 private:
  std::vector<const Launch*> launches_;
};

}  // namespace

void Stream::give_to_capture(const std::shared_ptr<void>& /*needed*/) {
  refuse("this backend cannot launch on a stream that is being captured");
}

std::uint64_t Stream::next_serial() {
  static std::atomic<std::uint64_t> count;
  return count.fetch_add(1, std::memory_order_relaxed) + 1;
}

std::unique_ptr<Launch> LaunchConfig::bind(Arguments arguments) const {
  return std::make_unique<StoredLaunch>(*this, arguments);
}

std::uint64_t LaunchConfig::resident_blocks() const {
  refuse("this backend cannot tell how many blocks run at once");
}

DriverTiming LaunchConfig::time_driver(Stream& /*stream*/, Arguments /*arguments*/,
                                       int /*repeats*/) const {
  refuse("this backend has no driver call to compare with");
}

std::unique_ptr<Event> Device::borrow_event(void* /*native*/) {
  refuse("this backend cannot borrow events");
}

std::unique_ptr<Graph> Device::create_graph(std::vector<const Launch*> launches) {
  return std::make_unique<LoopGraph>(std::move(launches));
}

}  // namespace kiln::backend
