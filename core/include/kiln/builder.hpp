/// @file
/// The kernel builder: write a kernel once, in C++, and run it on any backend. Link
/// `kiln::builder`.
///
/// Misuse throws Status::invalid_argument from the call that commits it: mixed types or builders, a
/// number out of range, a value outside its body, or a loop with no way out. A kernel beyond a
/// device's limits gives Status::unsupported from `compile` or `generate`.
///
/// Those two also reject a barrier or a team's operation that only some threads might reach: one
/// that is under, or follows a `return_if` on, a condition that depends on `thread_index()`, an
/// atomic or a coherent load. If you know that such a condition is the same for the whole block,
/// pass it through shared memory.
///
/// Before it prints a kernel, kiln computes repeated expressions once, folds constants and drops
/// what no effect needs. None of that changes a result. It contracts `a * b + c` into one `fma`
/// only in its own kernels. In yours, and in a reduction of your term, it also keeps the vendor's
/// compiler from doing so.
#pragma once

#include <functional>

#include "kiln/builder/builder.hpp"
#include "kiln/builder/functions.hpp"
#include "kiln/builder/team.hpp"
#include "kiln/builder/variable.hpp"
#include "kiln/kiln.hpp"

namespace kiln::builder {

/// Prints the kernel in the device's language, and compiles it through the binary cache. Its
/// launches take one argument for each parameter, and need not ask for shared memory.
///
/// On every backend, a launch checks the block, and each argument's kind, size and alignment and a
/// matrix's type. An i32 matrix serves for u32, and a `Buffer` for any type. Buffers may be any
/// slices, and may overlap. Nothing checks an index against a buffer's size.
Kernel compile(const Builder& kernel, const Device& device);

/// The kernel's source for a backend and an architecture, and if asked its binary and resources.
/// Needs no device. The layout has "threads", and the "shared_bytes" that a launch must ask for.
///
/// In the source the entry is `kiln_<name>`, so no name is reserved. Values are named after the
/// array that they come from, or after their kind. In OpenCL C, a 64-bit byte offset follows each
/// pointer.
GeneratedKernel generate(const Builder& kernel, const GenerateOptions& options);

/// Takes an element of each input, and the scalars that are given at `bind`.
using TermFunction = std::function<Value(const FieldArray& elements, const FieldArray& scalars)>;

/// Records `function`, for a `Reduce` of `dtype`. It computes in f64 for f64, and otherwise in f32.
/// There are 1 to 8 inputs, and up to 16 scalars.
Term make_term(DType dtype, int inputs, int scalars, const TermFunction& function);

}  // namespace kiln::builder
