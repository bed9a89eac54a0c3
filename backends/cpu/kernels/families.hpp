/// @file
/// The kernels that are made for a CPU, with their parameters. Defaults are in brackets.
///
/// A block has one thread, and its shared memory is that thread's own. Reductions use their
/// portable families, with a vector register of running values, and element kernels use `trays`.
///
/// # packed
///
/// A product, for any n and alignment, whose vectors run across columns. A tile of B is packed into
/// the core's cache, and registers hold a strip of a few rows of C that use much the same rows of
/// B. Meanwhile the next tile is packed and later ones are prefetched.
///
/// - `rows`, `vectors` (from a model): registers hold so many rows of C, of so many vectors each.
/// - `run` (256): the most bytes of each row in a tile, which has at least one strip. It has fewer
///   if two tiles would take over half of the core's cache.
/// - `ahead` (4096): how many bytes prefetches run ahead.
/// - `streaming` (1): whether C is written past the caches: never with 0, always with 2, and with 1
///   if the operands exceed the last cache. It needs beta to be 0, and C's rows to be a multiple of
///   64 bytes apart.
///
/// # stream-c and stream-b
///
/// Small products use these portable families, whose block here is one vector register of columns.
///
/// - `ahead` (0): how many bytes further along its row each access prefetches.
/// - `streaming` (0): whether C is written past the caches. All rows must then be aligned to a
///   vector, which NumPy's seldom are.
///
/// # cholesky-lanes
///
/// Each lane of a vector has a matrix of its own. The triangles are transposed into the core's
/// cache, and are factored in squares of registers. A batch smaller than a vector leaves lanes
/// idle.
///
/// - `side` (up to 4, or 3 on AVX2): the side of a square of registers.
/// - `lanes` (a register's, or fewer for the largest orders): matrices in a block.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::cpu {

constexpr int cache_line_bytes = 64;

std::unique_ptr<Generator> packed_product();
std::unique_ptr<Generator> cholesky_lanes();

}  // namespace kiln::cpu
