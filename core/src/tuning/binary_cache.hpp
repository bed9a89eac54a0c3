#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/plugin.hpp"

namespace kiln {

/// Compiles `source`, unless the cache has the result. `device` may be null.
backend::Binary compile_cached(const Plugin& plugin, kiln_abi_object* device, const Target& target,
                               const std::string& source);

std::vector<std::filesystem::path> cached_binaries();

}  // namespace kiln
