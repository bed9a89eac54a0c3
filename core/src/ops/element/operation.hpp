#pragma once

#include <memory>

#include "plans/operation.hpp"

namespace kiln::element {

/// For another operation that runs as an element function.
std::unique_ptr<Operation> make_operation(const PerElement& work);

}  // namespace kiln::element
