#pragma once

#include <memory>

#include "ops/matmul/views.hpp"

namespace kiln::matmul {

/// A product of `Matmul::krons`.
std::unique_ptr<Operation> factored_operation(const Matmul& matmul);

}  // namespace kiln::matmul
