#pragma once

#include "kiln/sdk/target.hpp"

namespace kiln::cpu {

/// What a compiled source exports under each kernel's name. It runs the blocks from `first` to
/// before `end`, of `blocks` in all, with the running thread's own `shared` memory.
using Entry = void (*)(void** arguments, unsigned first, unsigned end, unsigned blocks,
                       void* shared);

/// C with the vector types of GCC and Clang. A source needs no header and no library.
Dialect host_c();

}  // namespace kiln::cpu
