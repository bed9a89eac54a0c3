#pragma once

#include <vector>

#include "kiln/generate.hpp"
#include "kiln/sdk/generator.hpp"

namespace kiln {

/// What `generate` does for any operation. A feature that is `any_value` rules nothing out.
std::vector<GeneratedKernel> generate_kernels(const Problem& problem, const Parameters& features,
                                              const GenerateOptions& options);

}  // namespace kiln
