#include "nvidia/kernel.hpp"

#include <array>
#include <mutex>

#include "fail.hpp"
#include "kiln/sdk/launching.hpp"
#include "nvidia/stream.hpp"

namespace kiln::nvidia {
namespace {

constexpr std::uint32_t portable_cluster_blocks = 8;

/// For sizes that are known to be within the device's limits.
std::uint32_t volume(Dim3 d) { return d.x * d.y * d.z; }

class LaunchConfig final : public backend::LaunchConfig {
 public:
  LaunchConfig(const Device& device, CUfunction function, const kiln::LaunchConfig& config)
      : device_(device), function_(function), config_(config) {
    const Dim3 grid = config.grid();
    const Dim3 block = config.block();
    native_ = {grid.x, grid.y, grid.z, block.x, block.y, block.z, config.shared_bytes()};
    if (const auto cluster = config.cluster()) {
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {cluster->x, cluster->y, cluster->z};
    }
    if (config.cooperative()) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    // Before CUDA 12.3, a dependent launch could not be captured into a graph.
    if (config.dependent_launch() && device.sm() >= 90 && driver().version >= 12030) {
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed = 1;
    }
  }

  void launch(backend::Stream& stream, backend::Arguments arguments) const override {
    const CUlaunchConfig config = on(stream);
    backend::FlatArguments flat(arguments);
    const CurrentContext scope(device_.context());
    check(driver().cuLaunchKernelEx(&config, function_, flat.pointers(), nullptr),
          "launch a kernel");
  }

  std::uint64_t resident_blocks() const override {
    const CurrentContext scope(device_.context());
    int count = 0;
    if (!config_.cluster()) {
      check(
          driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
              &count, function_, static_cast<int>(volume(config_.block())), config_.shared_bytes()),
          "find a kernel's occupancy");
      return count * device_.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    }
    // A cluster lies within one group of multiprocessors, so fewer blocks fit than without.
    CUlaunchConfig only_cluster = native_;
    only_cluster.numAttrs = 1;
    const CUresult result = driver().cuOccupancyMaxActiveClusters(&count, function_, &only_cluster);
    if (result == CUDA_ERROR_INVALID_CLUSTER_SIZE) return 0;
    check(result, "find how many clusters fit");
    return std::uint64_t{volume(*config_.cluster())} * count;
  }

  backend::DriverTiming time_driver(backend::Stream& stream, backend::Arguments arguments,
                                    int repeats) const override {
    const CUlaunchConfig config = on(stream);
    backend::FlatArguments flat(arguments);
    const CurrentContext scope(device_.context());
    const auto call = driver().cuLaunchKernelEx;
    return {"cuLaunchKernelEx", backend::time_calls(repeats, [&] {
              check(call(&config, function_, flat.pointers(), nullptr), "launch a kernel");
            })};
  }

 private:
  CUlaunchAttributeValue& add(CUlaunchAttributeID id) {
    native_.attrs = attributes_.data();
    CUlaunchAttribute& attribute = attributes_.at(native_.numAttrs++);
    attribute.id = id;
    return attribute.value;
  }

  CUlaunchConfig on(backend::Stream& stream) const {
    CUlaunchConfig config = native_;
    config.hStream = static_cast<Stream&>(stream).handle();
    return config;
  }

  const Device& device_;
  CUfunction function_;
  kiln::LaunchConfig config_;
  CUlaunchConfig native_{};
  std::array<CUlaunchAttribute, 3> attributes_{};  ///< A cluster's comes first.
};

class Kernel final : public backend::Kernel {
 public:
  Kernel(const Device& device, CUfunction function) : device_(device), function_(function) {}

  backend::KernelDescription description() const override {
    const CurrentContext scope(device_.context());
    backend::KernelDescription kernel{
        .max_grid = {limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                     limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                     limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
        .max_block = {limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                      limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                      limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
        .max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .max_shared_bytes = limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                            attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        .cooperative = limit(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0};
    if (limit(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) != 0) {
      // No attribute gives this. Hopper and data-centre Blackwell opt into twice the portable size.
      kernel.max_cluster_blocks = (device_.sm() < 110 ? 2 : 1) * portable_cluster_blocks;
      const Dim3 required{attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                          attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                          attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
      if (volume(required) > 0) kernel.required_cluster = required;
    }
    return kernel;
  }

  /// The driver knows their sizes but not their types, and tells their number by failing beyond it.
  backend::ParameterList parameters() const override {
    if (driver().cuFuncGetParamInfo == nullptr) return std::nullopt;
    const CurrentContext scope(device_.context());
    std::vector<backend::Parameter> all;
    while (all.size() <= KILN_ABI_MAX_ARGUMENTS) {
      std::size_t offset = 0;
      std::size_t size = 0;
      const CUresult result = driver().cuFuncGetParamInfo(function_, all.size(), &offset, &size);
      if (result == CUDA_ERROR_INVALID_VALUE) return all;
      if (result != CUDA_SUCCESS) break;
      all.push_back({.size = size});
    }
    return std::nullopt;
  }

  std::unique_ptr<backend::LaunchConfig> prepare(const kiln::LaunchConfig& config) override {
    const CurrentContext scope(device_.context());
    raise(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, config.shared_bytes(),
          "opt into more shared memory");
    if (volume(config.cluster().value_or(Dim3())) > portable_cluster_blocks) {
      raise(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, "opt into large clusters");
    }
    return std::make_unique<LaunchConfig>(device_, function_, config);
  }

 private:
  std::uint32_t limit(CUdevice_attribute which) const { return device_.attribute(which); }

  std::uint32_t attribute(CUfunction_attribute which) const {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function_), "inspect a kernel");
    return value;
  }

  /// Never lowers an attribute, which configs prepared earlier rely on.
  void raise(CUfunction_attribute which, std::uint32_t value, std::string_view doing) {
    const std::scoped_lock lock(mutex_);
    if (value <= attribute(which)) return;
    check(driver().cuFuncSetAttribute(function_, which, static_cast<int>(value)), doing);
  }

  const Device& device_;
  CUfunction function_;
  std::mutex mutex_;
};

}  // namespace

std::unique_ptr<backend::Kernel> make_kernel(const Device& device, CUfunction function) {
  return std::make_unique<Kernel>(device, function);
}

}  // namespace kiln::nvidia
