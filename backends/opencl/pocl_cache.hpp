#pragma once

namespace kiln::opencl {

/// PoCL keeps a cache of its own. It offers no device if it cannot write there, and aborts if the
/// disk fills. If either is in view, this gives it a temporary folder. Call it before PoCL starts.
void give_pocl_room();

}  // namespace kiln::opencl
