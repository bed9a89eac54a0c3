// What the ptx, cuda and hip plugins ask of a CUDA stream. Its context is current for each call.
#pragma once

#include <cstdint>
#include <memory>

#include "nvidia/driver.hpp"

namespace kiln::nvidia {

/// Unlike a handle, it is never used again, and differs for each thread's own default stream.
std::uint64_t id_of(CUstream stream);

/// Keeps `needed` until the graph that the stream is capturing, its copies and what is instantiated
/// from them have all been destroyed and have finished.
void give_to_capture(CUstream stream, const std::shared_ptr<void>& needed);

}  // namespace kiln::nvidia
