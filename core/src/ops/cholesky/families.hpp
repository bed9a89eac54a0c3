/// @file
/// The families of Cholesky kernels, with their parameters and features. Defaults are in brackets.
///
/// # cholesky-tiled
///
/// A team of threads takes a matrix: part of a warp for a small one, and a block for a large one.
/// Each thread holds rows of a panel in registers. A matrix no wider than a panel is one register
/// tile. A larger one is factored panel by panel, and reads its earlier panels back through the
/// cache. Columns are broadcast through shared memory, so it needs no shuffles. A team within a
/// warp synchronises alone where the device can, and else with its block.
///
/// - `threads` (64): threads in a block, unless one team has more than 32.
/// - `width` (32): columns in a panel.
/// - `rows` (1): the most rows of a panel that a thread holds. A team has `order / rows` threads,
///   rounded up.
/// - `prefetch` (1): whether a panel is loaded while the one before it is used.
/// - `columns` (32): the most right-hand sides that are solved at once.
/// - `depth` (8, or 16 for over 8 right-hand sides): unknowns that a solve finds between barriers.
/// - `registers` (0, no limit): the most registers that a thread should use, on `ptx`, `cuda` and
///   `hip`. Smaller values than `4096 / threads` act as that.
///
/// # cholesky-cores
///
/// It only factors, on the f64 matrix cores, whatever the type. A block takes a matrix, in panels
/// that are as wide as a core, and keeps in shared memory all that later panels need. That is a
/// quarter of the matrix, so on Hopper the order is at most 336 in f64 and 464 in f32. In a ragged
/// batch a matrix takes only the time of its own order, where `cholesky-tiled` takes the plan's.
///
/// - `subgroups` (4): subgroups in a block, unless a panel has too few rows for them.
/// - `whole` (0): whether the whole triangle is copied to shared memory, along its rows.
/// - `unrolled` (0): whether each panel has code of its own, with its addresses compiled in.
/// - `ahead` (0): unless `whole`, the cache is asked for A so many panels before it is loaded.
/// - `blocks` (0, no limit): caps registers, so that this many blocks fit a multiprocessor.
///
/// # cholesky-serial
///
/// A thread takes a matrix, in global memory. It is for OpenCL on a CPU, and is the last resort.
/// Its only parameter is `threads` (64).
///
/// # Features
///
/// A config lists candidates under `cholesky`, and its conditions can use these:
///
/// - `order`, `batch`: the matrices' order, and the number of them that the plan expects.
/// - `element_bytes`: 8 or 4.
/// - `right_hand_sides`: 0 for `factor`.
/// - `factors`: 1 if the step factors.
/// - `ragged`: 1 if each matrix has its own order.
#pragma once

#include <memory>

#include "kiln/sdk/generator.hpp"

namespace kiln::cholesky {

std::unique_ptr<Generator> tiled();
std::unique_ptr<Generator> cores();
std::unique_ptr<Generator> serial();

}  // namespace kiln::cholesky
