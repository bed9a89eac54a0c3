// What `kiln bench` measures of a device itself. libkiln exports these for the command alone.
#pragma once

#include <optional>
#include <string>

#include "kiln/device.hpp"

namespace kiln::detail {

/// Times a large device-to-device copy: bytes read plus bytes written, a second. A CPU can move far
/// more than its copy does, so there it is the best of that and of several mixes of streams.
KILN_API double measure_copy_rate(const Device& device);

/// A CPU's flops a second, in FMAs on registers. Nothing for a device whose peak they are not.
KILN_API std::optional<double> measure_fma_rate(const Device& device, DType dtype);

/// The host's time to queue one empty kernel, by each way of launching it.
struct LaunchCost {
  static constexpr int graph_kernels = 50;

  struct Time {
    double seconds = 0;  ///< The median.
    double spread = 0;   ///< The samples' interquartile range over their median.
    /// The median of each sample over the driver's sample of the same round.
    std::optional<double> ratio;
  };

  Time bound;
  Time fresh_config;  ///< Unbound, with a config that is made anew for each launch.
  Time graph;
  std::optional<Time> driver;  ///< The bare driver call, if the backend has one.
  std::string driver_function;
};

/// Takes about two seconds.
KILN_API LaunchCost measure_launch_cost(const Device& device);

}  // namespace kiln::detail
