// The kernel builder: write a kernel once, in C++, and run it on any backend. Link kiln::builder.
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
Kernel compile(const Builder& kernel, const Device& device);

/// The kernel's source for a backend and an architecture, and if asked its binary and resources.
/// Needs no device. The layout has "threads", and the "shared_bytes" that a launch must ask for.
GeneratedKernel generate(const Builder& kernel, const GenerateOptions& options);

/// Takes an element of each input, and the scalars that are given at `bind`.
using TermFunction = std::function<Value(const FieldArray& elements, const FieldArray& scalars)>;

/// Records `function`, for a `Reduce` of `dtype`. It computes in f64 for f64, and otherwise in f32.
/// There are 1 to 8 inputs, and up to 16 scalars.
Term make_term(DType dtype, int inputs, int scalars, const TermFunction& function);

}  // namespace kiln::builder
