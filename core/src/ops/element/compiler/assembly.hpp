// The kernels that give a restricted result's vector its values, beside the element kernel.
#pragma once

#include "codegen/builder.hpp"
#include "ops/element/task.hpp"

namespace kiln::element::compiler {

/// For an atomic result it clears the vector, ahead of the element kernel. For one that is summed
/// in order it adds up the terms that the element kernel has left in a workspace. `overlaps` is
/// the family's parameter `overlap`.
codegen::Builder write_assembly(const Task& task, int array, const Target& target, bool overlaps);

/// `terms` is where they lie in the workspace.
KernelCall call_assembly(std::uint32_t entry, Layout::Kind kind, const kiln::Array& array,
                         const Argument& terms, const Target& target, bool overlaps);

}  // namespace kiln::element::compiler
