// PoCL does not check its own allocations: under `ulimit -v` it crashes or hangs when one fails. So
// each step first asks whether there is room. The sizes were measured with PoCL 3.1 and rounded up.
#pragma once

#include <cstdint>
#include <string_view>

namespace kiln::opencl {

constexpr std::uint64_t room_to_start = 400 << 20;
constexpr std::uint64_t room_to_compile = 400 << 20;
/// A kernel's first launch runs the last stage of the compiler.
constexpr std::uint64_t room_to_launch = 128 << 20;

/// By how much the limit, if any, lets the process grow.
std::uint64_t room_left();

/// Fails with `Status::out_of_memory` unless there is room for `bytes`.
void require_room(std::uint64_t bytes, std::string_view doing);

}  // namespace kiln::opencl
