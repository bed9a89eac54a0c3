// The portable matmul families. docs/matmul.md lists their parameters.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"
#include "ops/matmul/tile_loader.hpp"

namespace kiln::matmul {

std::unique_ptr<Generator> stream_c();
std::unique_ptr<Generator> stream_b();
std::unique_ptr<Generator> split_rows(const TileLoader& loader);
std::unique_ptr<Generator> split_k();
std::unique_ptr<Generator> looped(const TileLoader& loader);

}  // namespace kiln::matmul
