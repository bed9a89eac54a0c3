#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/plugin.hpp"

namespace kiln {

/// Compiles `source`, unless the cache has the result. `device` may be null.
backend::Binary compile_cached(const Plugin& plugin, kiln_abi_object* device, const Target& target,
                               const std::string& source);

/// Makes later compiles miss all that drivers hold in caches of their own. Those are shared with
/// other programs, so kiln removes nothing from them.
void outdate_driver_caches();

/// A candidate that a plan has used, ready to load.
struct ReadyKernel {
  Candidate candidate;  ///< Without its source.
  backend::Binary binary;
};

/// The kernels of one problem and target, as these builds of libkiln and the plugin generate them.
/// A hit spares generating the source, which takes longer than all the rest of a cached plan.
class ReadyKernels {
 public:
  ReadyKernels(const Plugin& plugin, const Target& target, const Problem& problem);

  std::optional<ReadyKernel> find(const std::string& variant) const;
  void keep(const std::string& variant, ReadyKernel kernel) const;

 private:
  Bytes context_;  ///< Empty if nothing may be cached.
};

std::vector<std::filesystem::path> cached_binaries();

}  // namespace kiln
