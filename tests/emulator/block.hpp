#pragma once

#include "codegen/ir.hpp"
#include "kiln/sdk/target.hpp"

namespace kiln::test {

/// Interprets one block of a grid. `arguments` point to each parameter's value. Fails on a race in
/// shared memory, a misaligned access, or a barrier that some threads miss.
void run_block(const ir::Kernel& kernel, const Target& target, void* const* arguments,
               unsigned block, unsigned blocks);

}  // namespace kiln::test
