#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "kiln/sdk/backend.hpp"

namespace kiln::test {

/// The recorder plugin's native context. A test describes a device in it, adopts it, and reads from
/// it what libkiln asked of the backend. Kernels do not run.
struct Machine {
  struct Submission {
    LaunchConfig config;
    std::vector<Bytes> arguments;  ///< A buffer's is its address.
  };

  /// Like an H100's.
  backend::ParameterList parameters;
  backend::KernelDescription kernel{.max_grid = {2'147'483'647, 65'535, 65'535},
                                    .max_block = {1024, 1024, 64},
                                    .max_threads = 1024,
                                    .max_shared_bytes = 232'448,
                                    .max_cluster_blocks = 16,
                                    .cooperative = true};
  std::uint64_t resident_blocks = 264;
  std::uint64_t free_bytes = 1 << 30;
  int failing_allocation = 0;  ///< Counted from 1: the one for which there is no memory.
  /// Off where a test must not see the plugin's allocations, or its lock.
  bool keeps_submissions = true;

  // Counted without ordering, which would hide races in libkiln from ThreadSanitizer.
  std::atomic<int> calls;  ///< Of any function of a device, or of what it made.
  std::atomic<int> launches;
  std::atomic<int> prepares;
  std::atomic<int> occupancy_queries;
  std::atomic<int> allocations;
  std::atomic<std::uint64_t> allocated_bytes;
  std::atomic<int> live_buffers;
  std::atomic<int> live_configs;
  std::atomic<int> live_modules;

  /// While it is set, every stream is being captured, into a graph that owns these.
  std::vector<std::shared_ptr<void>>* capture = nullptr;
  bool borrowed_memory_is_mapped = true;

  std::mutex mutex;
  std::vector<Submission> submissions;
};

}  // namespace kiln::test
