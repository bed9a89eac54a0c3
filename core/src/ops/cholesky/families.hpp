// The Cholesky families. docs/cholesky.md lists their parameters.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::cholesky {

std::unique_ptr<Generator> tiled();
std::unique_ptr<Generator> strips();
std::unique_ptr<Generator> serial();

}  // namespace kiln::cholesky
