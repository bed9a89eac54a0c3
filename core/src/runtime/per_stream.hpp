#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <mutex>

namespace kiln {

/// Something that work on two streams must not share, such as a workspace: one for each stream.
template <class T>
class PerStream {
 public:
  /// Calls `action` with the stream's own value, which `make()` returns if the stream is new. Calls
  /// take turns, so that two threads cannot interleave their kernels on one stream.
  void use(std::uint64_t stream_id, const auto& make, const auto& action) {
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(entries_, stream_id, &Entry::stream_id);
    if (known != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, known);
    } else {
      entries_.push_front({stream_id, make()});
      // A backend frees memory only after the work that is queued on it.
      if (entries_.size() > max_streams) entries_.pop_back();
    }
    action(entries_.front().value);
  }

 private:
  /// Nothing tells when a caller's stream is destroyed. PyTorch hands out 32 of each priority.
  static constexpr std::size_t max_streams = 64;

  struct Entry {
    std::uint64_t stream_id;
    T value;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The most recently used comes first.
};

}  // namespace kiln
