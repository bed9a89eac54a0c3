// Binding and rebinding a user's kernel.
#include <algorithm>
#include <bit>

#include "fail.hpp"
#include "runtime/kernel.hpp"
#include "runtime/layout.hpp"

namespace kiln {
namespace {

/// What a kernel may have been told of a buffer, through its other arguments or its source. It does
/// not hold the buffer, so that a rebound launch lets the old one go.
class Footprint {
 public:
  explicit Footprint(const KernelArgument& argument)
      : bytes_(argument.buffer()->size()),
        alignment_(std::uint64_t{1}
                   << std::countr_zero(address_of(*argument.buffer()) | widest_access)),
        shape_(shape_of(argument)) {}

  void check_replacement(const KernelArgument& argument, std::size_t position) const {
    if (argument.buffer() == nullptr)
      reject("only buffers are rebound, but number {} is a value", position);
    const Footprint other(argument);
    if (shape_ ? other.shape_ != shape_ : other.bytes_ != bytes_) {
      reject("buffer {} is {}, but the launch was bound for {}: bind it again", position,
             other.text(), text());
    }
    if (other.alignment_ < alignment_) {
      reject("buffer {} is aligned to {} bytes, but the launch was bound for {}: bind it again",
             position, other.alignment_, alignment_);
    }
  }

 private:
  /// A GPU's widest load. An address that is aligned further than this is so by chance.
  static constexpr std::uint64_t widest_access = 16;

  std::string text() const {
    if (!shape_) return fmt::format("{} bytes", bytes_);
    const auto& [dtype, rows, columns, ld, count, stride] = *shape_;
    std::string matrix =
        fmt::format("{} x {} {} with a leading dimension of {}", rows, columns, name_of(dtype), ld);
    if (count == 1 && stride == 0) return matrix;
    return fmt::format("a batch of {}, {} apart, of {}", count, stride, matrix);
  }

  std::size_t bytes_;
  std::uint64_t alignment_;
  std::optional<ArgumentShape> shape_;
};

std::shared_ptr<detail::LaunchState> make_launch(const Kernel& kernel, const NativeConfig& config,
                                                 KernelArguments arguments) {
  auto launch = std::make_shared<detail::LaunchState>(state_of(kernel)->device);
  add_kernel(*launch, kernel, config, CheckedArguments(*state_of(kernel), arguments));
  for (const KernelArgument& argument : arguments) {
    if (argument.buffer() != nullptr) launch->buffers.push_back(*argument.buffer());
  }
  return launch;
}

/// All of a user's launch but its buffers.
class Recipe {
 public:
  Recipe(const Kernel& kernel, NativeConfig config, KernelArguments arguments)
      : kernel_(kernel), config_(std::move(config)) {
    for (const KernelArgument& argument : arguments) {
      values_.push_back(bytes_of(argument.value()));
      if (argument.buffer() != nullptr) footprints_.emplace_back(argument);
    }
  }

  std::shared_ptr<detail::LaunchState> operator()(KernelArguments buffers) const {
    if (buffers.size() != footprints_.size()) {
      reject("the launch has {} buffers, but was given {}", footprints_.size(), buffers.size());
    }
    for (std::size_t i = 0; i < buffers.size(); ++i)
      footprints_[i].check_replacement(buffers[i], i + 1);

    std::vector<KernelArgument> arguments;
    arguments.reserve(values_.size());
    auto buffer = buffers.begin();
    for (const Bytes& value : values_) {
      arguments.push_back(value.empty() ? *buffer++ : KernelArgument::from_bytes(value));
    }
    return make_launch(kernel_, config_, arguments);
  }

 private:
  Kernel kernel_;
  NativeConfig config_;
  std::vector<Bytes> values_;  ///< Empty in a buffer's place.
  std::vector<Footprint> footprints_;
};

}  // namespace

Launch Kernel::bind(const LaunchConfig& config, KernelArguments arguments) const {
  const NativeConfig native = native_config(*state_, config);
  const auto launch = make_launch(*this, native, arguments);
  launch->rebinder = std::make_shared<detail::Rebinder>(Recipe(*this, native, arguments));
  return Launch(launch);
}

Launch Launch::rebind(KernelArguments buffers) const {
  const auto launch = (*state_->rebinder)(buffers);
  launch->rebinder = state_->rebinder;
  if (launch->workspace_bytes == state_->workspace_bytes) launch->workspaces = state_->workspaces;
  return Launch(launch);
}

}  // namespace kiln
