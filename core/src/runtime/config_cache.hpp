#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "kiln/launch_config.hpp"
#include "kiln/plugin_abi.h"

namespace kiln {

/// A checked config in the plugin's form. Shared, so that it outlives its place in the cache.
using NativeConfig = std::shared_ptr<kiln_abi_object>;

/// The configs that one kernel was last used with.
class ConfigCache {
 public:
  /// Enough for a kernel on each element type and level of a mesh, and short enough to search.
  static constexpr std::size_t capacity = 32;

  /// Calls `make` on a miss, under the lock, so that threads do not repeat each other's checks.
  NativeConfig get(const LaunchConfig& config, const auto& make) {
    const std::scoped_lock lock(mutex_);
    auto entry = std::ranges::find(entries_, config, &Entry::config);
    if (entry == entries_.end()) {
      NativeConfig native = make();
      if (entries_.size() == capacity)
        entries_.erase(std::ranges::min_element(entries_, {}, &Entry::last_use));
      entry = entries_.insert(entries_.end(), {config, std::move(native)});
    }
    entry->last_use = ++uses_;
    return entry->native;
  }

 private:
  struct Entry {
    LaunchConfig config;
    NativeConfig native;
    std::uint64_t last_use = 0;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace kiln
