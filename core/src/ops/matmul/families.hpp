/// @file
/// The families of product kernels, with their parameters and features.
///
/// A team is a group of threads within a block. Each generator's source opens with how it works.
///
/// # Families
///
/// The unrolled families have A in their code. They refuse an operator of more than 32,768
/// multiply-adds or 1,280 rows. On `ptx`, `cuda` and `hip`, the stream and split families refuse
/// packed and padded operands.
///
/// - `stream-c` (unrolled) keeps B in registers and computes C row by row.
/// - `stream-b` (unrolled) keeps sums in registers and takes B row by row.
/// - `split-rows` (unrolled): a block's teams compute different rows, and share B.
/// - `split-k` (unrolled): a block's teams take different rows of B, and add up their sums.
/// - `slab-unrolled` is for packed or padded operands. A tile passes through shared memory, in and
///   out, and teams compute different rows.
/// - `looped` has A as a table, and passes both A and B through shared memory in slabs. It takes
///   any operator, so a plan or its fallback uses it where no candidate suits.
/// - `split-rows-async` and `looped-async` bring B to shared memory by asynchronous copies.
/// - `slab-gather` is for a sparse A, if B and C are both packed or padded. Each thread keeps a few
///   rows of A in registers, and gathers from a ring of tiles.
/// - `panel-async` runs any operator, sparse or dense, on f64 matrix cores, and widens f32.
///   Producer warps feed it by asynchronous copies.
/// - `panel-tma`, on `ptx` from sm_90, is the same but fed by TMA from one producer warp. It takes
///   matrices with up to one batch axis, or one packed B.
/// - `panel-direct` is for a short launch on interleaved operands. Each warp loads its own parts of
///   A and B from global memory, straight into the matrix cores' registers.
///
/// From sm_80 on, `ptx`, `cuda` and `hip` have asynchronous copies (`cp.async`) and f64 matrix
/// cores (DMMA). Elsewhere such a copy is a plain load and store. `hip` also has matrix cores
/// (MFMA) on gfx90a and gfx942.
///
/// # Parameters
///
/// Defaults are in brackets. The stream and split families take these:
///
/// - `columns` (1): neighbouring columns in one access. Above 1 it needs interleaved operands.
/// - `lanes` (128 for stream, else 32): threads in a team.
/// - `early_b`, `early_c` (16, 8): rows loaded ahead of their use. With `early_c=0`, C is loaded
///   just before it is stored.
/// - `residents` (0, no limit): the most blocks on a multiprocessor, on `ptx` and `cuda`.
/// - `fit` (0, any): blocks that must fit a multiprocessor, which caps registers where a compiler
///   allows it.
/// - `near` (0): with 1, an address takes one instruction and not three, but rows must be under
///   2^31 values apart. A plan gives others to its fallback.
/// - `prefetch_mb` (0): asks the cache for the first so many MB of what the launch reads. From
///   sm_90 on, that happens while the kernel ahead still runs.
/// - `rows` (all), for stream: rows of C for one block.
/// - `parts` (4 for `split-rows`, 2 for `split-k`): teams in a block.
/// - `staged` (1), for `split-rows`: whether B goes through shared memory.
/// - `stream_b` (0), for `split-rows`: whether a team works as `stream-b` does.
/// - `batch` (16), for `split-k`: rows of C between barriers.
///
/// The looped families take `columns`, `lanes` and `fit`, and these:
///
/// - `teams`, `rows`, `vectors` (8, 8, 1): teams in a block, rows of C for a team, and accesses for
///   a thread in each row.
/// - `slab` (64): rows of B in shared memory, or 0 to read B directly.
/// - `unroll` (4): entries in one iteration of the loop.
///
/// The slab families take these, and `slab-unrolled` also takes `stream_b` and the first list
/// above as far as `prefetch_mb`:
///
/// - `tile_kb` (24 unrolled, 64 gather): about how much of B and C a tile has. `slab-unrolled`
///   takes at least 32 columns, unless `lanes` says otherwise.
/// - `threads` (128 unrolled, 384 gather): about how many threads a block has.
/// - `stages`, `residents` (3, 1), for `slab-gather`: tiles in the ring, and blocks on a
///   multiprocessor.
/// - `aligned` (1): with 0, it takes any alignment.
///
/// `panel-direct` takes `prefetch_mb`, and these:
///
/// - `panels` (4): the most panels for a warp. A panel has 8 rows, or 16 on AMD.
/// - `warps` (4): the most warps in a block.
/// - `early` (8): chunks of 4 columns that are loaded ahead of their use.
///
/// The other panel families take these. Where no default is given, it depends on the operator.
///
/// - `warps`: consumer warps, or waves on AMD.
/// - `width`: a tile's width, in units of 128 bytes.
/// - `panels`: panels that share a list of columns.
/// - `stages`, `ring_kb`: stages of the ring that B passes through, and the most shared memory for
///   them.
/// - `value_bytes`: A as f64 (8), as f32 (4) or as indices into its distinct values (2).
/// - `streamed`: whether A passes through the ring too.
/// - `unroll` (4): chunks of 4 columns in one iteration of the loop.
/// - `residents` (1): blocks on a multiprocessor.
/// - `staged`: whether a packed C goes through shared memory. By default it does if its columns are
///   not whole sectors of 32 bytes.
/// - `streaming` (0): on NVIDIA's GPUs, marks C evict-first, and in `panel-tma` B too, so that a
///   streamed A stays in the cache.
/// - `aligned` (1), for `panel-async`: with 0, it takes any alignment.
/// - `producers` (4), for `panel-async`: warps that only copy, from 1 to 8.
///
/// # Features
///
/// A config lists candidates under `matmul`, and its conditions can use these:
///
/// - `m`, `k`, `nonzeros`, `terms`: the rows of A, the columns that it uses, its non-zeros, and the
///   operators in the sum.
/// - `element_bytes`: 8 or 4.
/// - `reads_c`: 1 unless beta is 0.
/// - `transposed`: how many of B and C are packed or padded: 0, 1 or 2.
/// - `column_bytes`: the size of one column of B and C together.
/// - `density_percent`, `output_percent`: `100 * nonzeros / (m * k)` and `100 * m / (m + k)`.
/// - `intensity`: multiply-adds for each entry that is read or written.
/// - `n`, `alignment`: what the plan expects, with the alignment in bytes, up to 128. `kiln gen`
///   ignores both.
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
std::unique_ptr<Generator> panel_direct();

}  // namespace kiln::matmul
