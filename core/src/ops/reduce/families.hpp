// The portable reduction families. docs/reduce.md lists their parameters.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::reduce {

std::unique_ptr<Generator> by_rows();
std::unique_ptr<Generator> by_parts();
std::unique_ptr<Generator> by_strides();

}  // namespace kiln::reduce
