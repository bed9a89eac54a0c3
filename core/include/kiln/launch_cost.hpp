#pragma once

#include <optional>
#include <string>

namespace kiln {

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

}  // namespace kiln
