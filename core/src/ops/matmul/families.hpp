// The portable matmul families. docs/matmul.md lists their parameters.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::matmul {

/// How rows of B reach shared memory. A target with no asynchronous copies has only the first way.
enum class Route { registers, async };

std::unique_ptr<Generator> stream_c();
std::unique_ptr<Generator> stream_b();
std::unique_ptr<Generator> split_rows(Route route);
std::unique_ptr<Generator> split_k();
std::unique_ptr<Generator> looped(Route route);
std::unique_ptr<Generator> slab_unrolled();
std::unique_ptr<Generator> slab_gather();
std::unique_ptr<Generator> panel_async();

}  // namespace kiln::matmul
