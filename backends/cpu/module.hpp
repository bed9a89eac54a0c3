#pragma once

#include "cpu/threads.hpp"
#include "kiln/sdk/backend.hpp"

namespace kiln::cpu {

/// Loads what the compiler made, to run on `threads`.
std::unique_ptr<backend::Module> load_module(std::span<const std::byte> code, const Target& target,
                                             Threads& threads);

}  // namespace kiln::cpu
